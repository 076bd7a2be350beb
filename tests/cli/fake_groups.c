/* Preloaded into the command, makes it look for its control groups under $FAKE_ROOT. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *moved(const char *path, char buffer[PATH_MAX])
{
    if (strcmp(path, "/proc/self/cgroup") != 0 && strstr(path, "/sys/fs/cgroup") != path)
        return path;
    snprintf(buffer, PATH_MAX, "%s%s", getenv("FAKE_ROOT"), path);
    return buffer;
}

static FILE *open_moved(const char *path, const char *mode)
{
    __typeof__(fopen) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "fopen64");
    char buffer[PATH_MAX];
    return real(moved(path, buffer), mode);
}

static int access_moved(const char *path, int mode)
{
    char buffer[PATH_MAX];
    return faccessat(AT_FDCWD, moved(path, buffer), mode, 0);
}

extern __typeof__(fopen) fopen __attribute__((alias("open_moved")));
extern __typeof__(fopen) fopen64 __attribute__((alias("open_moved")));
extern __typeof__(access) access __attribute__((alias("access_moved")));
