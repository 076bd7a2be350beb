/* Preloaded into the command, makes every file system look like one without O_TMPFILE. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

static int open_unless_unnamed(const char *path, int flags, ...)
{
    if ((flags & O_TMPFILE) == O_TMPFILE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return openat(AT_FDCWD, path, flags | O_LARGEFILE, mode);
}

extern __typeof__(open) open __attribute__((alias("open_unless_unnamed")));
extern __typeof__(open) open64 __attribute__((alias("open_unless_unnamed")));
