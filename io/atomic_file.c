#include "atomic_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define PREFIX ".sparsehist-"

enum {
    RANDOM_DIGITS = 16,
    MAX_LINKS = 40,
    MAX_NAMES = 256 /* as many as threads */
};

enum {
    NAME_FREE,
    NAME_TAKEN,
    NAME_IN_USE,
    NAME_REMOVED /* by a signal; its path then changes no more */
};

struct temporary_name {
    char path[PATH_MAX];
    atomic_int state;
};

/* Global because a signal handler removes them. */
static struct temporary_name temporary_names[MAX_NAMES];

static void remove_and_die(int signal_number)
{
    for (size_t i = 0; i < MAX_NAMES; i++) {
        if (atomic_exchange(&temporary_names[i].state, NAME_REMOVED) == NAME_IN_USE)
            unlink(temporary_names[i].path);
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_on_signals(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGPIPE,
                                SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    struct sigaction action = {.sa_handler = remove_and_die};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}

/* The path of `name` as seen from the folder that holds `file`. Sets errno on failure. */
static bool path_beside(char path[PATH_MAX], const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    int folder_length = slash && *name != '/' ? (int)(slash - file) + 1 : 0;
    if (snprintf(path, PATH_MAX, "%.*s%s", folder_length, file, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

static bool change_state(struct temporary_name *temporary, int from, int to)
{
    return atomic_compare_exchange_strong(&temporary->state, &from, to);
}

/* A fresh name beside `target`; the file is the caller's to make. NULL with errno on failure. */
static struct temporary_name *temporary_name_new(const char *target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, remove_on_signals);
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return NULL;
    char name[sizeof PREFIX + RANDOM_DIGITS];
    snprintf(name, sizeof name, PREFIX "%016" PRIx64, random);
    errno = EINTR;
    for (struct temporary_name *temporary = temporary_names;
         temporary < temporary_names + MAX_NAMES; temporary++) {
        if (!change_state(temporary, NAME_FREE, NAME_TAKEN))
            continue;
        if (path_beside(temporary->path, target, name) &&
            change_state(temporary, NAME_TAKEN, NAME_IN_USE))
            return temporary;
        change_state(temporary, NAME_TAKEN, NAME_FREE);
        break;
    }
    return NULL;
}

static void temporary_name_free(struct temporary_name *temporary)
{
    if (temporary)
        change_state(temporary, NAME_IN_USE, NAME_FREE);
}

bool is_temporary_name(const char *name)
{
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 &&
           strlen(name) == strlen(PREFIX) + RANDOM_DIGITS &&
           strspn(name + strlen(PREFIX), "0123456789abcdef") == RANDOM_DIGITS;
}

void remove_abandoned_files(const char *target)
{
    char path[PATH_MAX];
    DIR *folder = path_beside(path, target, ".") ? opendir(path) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int flags = O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
        int file =
            is_temporary_name(entry->d_name) ? openat(dirfd(folder), entry->d_name, flags) : -1;
        if (file < 0)
            continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(file);
    }
    closedir(folder);
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static bool follow_links(char target[PATH_MAX], const char *path)
{
    if (!path_beside(target, "", path))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX] = "";
        char next[PATH_MAX];
        if (readlink(target, link, sizeof link - 1) < 0)
            return true;
        if (!path_beside(next, target, link))
            return false;
        memcpy(target, next, sizeof next);
    }
    errno = ELOOP;
    return false;
}

/* A file without a name vanishes even after SIGKILL, but not every file system has them. */
static int open_unnamed(const char *target, mode_t permissions)
{
#ifdef O_TMPFILE
    char folder[PATH_MAX];
    if (access("/proc/self/fd", X_OK) == 0 && path_beside(folder, target, "."))
        return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
#endif
    return -1;
}

static bool link_unnamed(const struct atomic_file *file, const char *path)
{
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(file->stream));
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static int open_named(struct atomic_file *file, mode_t permissions)
{
    file->temporary = temporary_name_new(file->target);
    return file->temporary
               ? open(file->temporary->path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions)
               : -1;
}

/* As far as the user's rights and the file system allow. */
static void take_permissions(int descriptor, const struct stat *replaced)
{
    bool has_group = fchown(descriptor, replaced->st_uid, replaced->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, replaced->st_gid) == 0;
    fchmod(descriptor, replaced->st_mode & (has_group ? 0777 : 0707));
}

bool atomic_file_open(struct atomic_file *file, const char *path, enum atomic_mode mode,
                      const struct stat *replaced)
{
    file->mode = mode;
    if (!(mode == ATOMIC_FOLLOW_LINKS ? follow_links(file->target, path)
                                      : path_beside(file->target, "", path)))
        return false;
    mode_t permissions = replaced ? 0600 : 0666;
    int descriptor = open_unnamed(file->target, permissions);
    descriptor = descriptor < 0 ? open_named(file, permissions) : descriptor;
    if (descriptor < 0)
        return false;
    flock(descriptor,
          LOCK_EX); /* against remove_abandoned_files(), where the file system has locks */
    if (replaced)
        take_permissions(descriptor, replaced);
    file->stream = fdopen(descriptor, "wb");
    if (!file->stream)
        close(descriptor);
    return file->stream != NULL;
}

static bool rename_temporary(const struct atomic_file *file)
{
    const char *temporary = file->temporary->path;
    if (file->mode != ATOMIC_CREATE)
        return rename(temporary, file->target) == 0;
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, file->target, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS, for one, cannot look and rename in one step. */
    struct stat found;
    if (errno == EEXIST || lstat(file->target, &found) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(temporary, file->target) == 0;
}

bool atomic_file_commit(struct atomic_file *file)
{
    /* Closing a copy brings out late write errors, and keeps the lock. */
    int copy = dup(fileno(file->stream));
    if (copy < 0 || close(copy) != 0)
        return false;
    if (!file->temporary) {
        if (link_unnamed(file, file->target))
            return true;
        if (errno != EEXIST || file->mode == ATOMIC_CREATE)
            return false;
        file->temporary = temporary_name_new(file->target);
        if (!file->temporary || !link_unnamed(file, file->temporary->path))
            return false;
    }
    if (!rename_temporary(file))
        return false;
    temporary_name_free(file->temporary);
    file->temporary = NULL;
    return true;
}

bool atomic_file_sync_name(const struct atomic_file *file)
{
    char folder[PATH_MAX];
    int descriptor =
        path_beside(folder, file->target, ".") ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    int code = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    errno = code;
    return code == 0 || code == EINVAL;
}

void atomic_file_close(struct atomic_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary->path);
    temporary_name_free(file->temporary);
    file->stream = NULL;
    file->temporary = NULL;
}
