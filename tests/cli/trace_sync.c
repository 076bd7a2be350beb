/* Preloaded into the command, this prints each fsync(), rename() and successful linkat(). With
 * FAIL_SYNC set, fsync() fails instead. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
    struct stat file;
    if (getenv("FAIL_SYNC") || fstat(fd, &file) != 0) {
        errno = EIO;
        return -1;
    }
    fputs(S_ISDIR(file.st_mode) ? "sync folder\n" : "sync file\n", stderr);
    return 0;
}

int rename(const char *old, const char *new)
{
    fputs("rename\n", stderr);
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

int linkat(int fromfd, const char *from, int tofd, const char *to, int flags)
{
    int result = (int)syscall(SYS_linkat, fromfd, from, tofd, to, flags);
    if (result == 0)
        fputs("link\n", stderr);
    return result;
}
