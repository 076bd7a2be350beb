#include "atomic_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define PREFIX ".sparsehist-"
#define ACCESS_LIST "system.posix_acl_access"

enum {
    RANDOM_DIGITS = 16,
    MAX_LINKS = 40,
    ABANDONED_SECONDS = 3600,
    MAX_NAMES = 5 * 256 /* an image and its sidecars for each thread */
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

/* Where the file system has no locks, another run may be writing it, and only its age tells. */
static bool is_abandoned(int file)
{
    struct stat found;
    return flock(file, LOCK_EX | LOCK_NB) == 0 ||
           (errno != EWOULDBLOCK && fstat(file, &found) == 0 &&
            time(NULL) - found.st_mtime > ABANDONED_SECONDS);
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
        if (is_abandoned(file))
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(file);
    }
    closedir(folder);
}

/* 0 unless `link` is in a folder of descriptors, such as /proc/1/fd. */
static long process_of_link(const char *link)
{
    char folder[PATH_MAX];
    char real[PATH_MAX];
    if (!path_beside(folder, link, ".") || !realpath(folder, real) ||
        strncmp(real, "/proc/", strlen("/proc/")) != 0 || strcmp(strrchr(real, '/'), "/fd") != 0)
        return 0;
    return strtol(real + strlen("/proc/"), NULL, 10);
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. It stops at a
 * descriptor's, whose text is no path if the file has no name. */
static bool follow_links(char target[PATH_MAX], const char *path)
{
    if (!path_beside(target, "", path))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX] = "";
        char next[PATH_MAX];
        if (readlink(target, link, sizeof link - 1) < 0 || process_of_link(target))
            return true;
        if (!path_beside(next, target, link))
            return false;
        memcpy(target, next, sizeof next);
    }
    errno = ELOOP;
    return false;
}

int descriptor_named(const char *path)
{
    char target[PATH_MAX];
    struct stat found;
    if (!follow_links(target, path) || lstat(target, &found) != 0 || !S_ISLNK(found.st_mode))
        return DESCRIPTOR_NONE;
    const char *slash = strrchr(target, '/');
    return process_of_link(target) == process_of_link("/proc/self/fd/0")
               ? (int)strtol(slash ? slash + 1 : target, NULL, 10)
               : DESCRIPTOR_OF_ANOTHER;
}

/* A file without a name vanishes even after SIGKILL, but not every file system has them. */
static int open_unnamed(const char *target, mode_t permissions)
{
    int descriptor = -1;
#ifdef O_TMPFILE
    char folder[PATH_MAX];
    if (access("/proc/self/fd", X_OK) == 0 && path_beside(folder, target, "."))
        descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, permissions);
#endif
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX); /* for the moment in which it has a temporary name */
    return descriptor;
}

static bool link_unnamed(const struct atomic_file *file, const char *path)
{
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(file->stream));
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Another run may take the file for abandoned before it is locked. */
static int open_named(struct atomic_file *file, mode_t permissions)
{
    while ((file->temporary = temporary_name_new(file->target))) {
        const char *path = file->temporary->path;
        int descriptor = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, permissions);
        if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0 || access(path, F_OK) == 0 ||
            errno != ENOENT)
            return descriptor;
        close(descriptor);
        temporary_name_free(file->temporary);
    }
    return -1;
}

/* ---- What the new file takes from the one that it replaces ---- */

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool describes_content(const char *attribute)
{
    static const char *const starts[] = {OWN_ATTRIBUTES, "user.checksum.", "user.shatag.",
                                         "security.ima", "security.evm",   "security.capability"};
    bool found = false;
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        found |= starts_with(attribute, starts[i]);
    return found;
}

/* The entries follow a version of 4 bytes: each a tag and permissions of 2, and an id of 4. */
static void revoke_owning_group(char *list, size_t size)
{
    enum {
        OWNING_GROUP = 4
    };
    for (size_t at = 4; at + 8 <= size; at += 8) {
        if (list[at] == OWNING_GROUP)
            list[at + 2] = 0;
    }
}

/* An access list sets the mode too, whose group bits would otherwise grant what it does not: so it
 * comes last, and only its loss is an error. */
static bool take_attributes(int descriptor, const char *path, mode_t mode, bool has_group)
{
    char *names = llistxattr(path, NULL, 0) > 0 ? malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX) : NULL;
    char *value = names ? names + XATTR_LIST_MAX : NULL;
    ssize_t length = names ? llistxattr(path, names, XATTR_LIST_MAX) : 0;
    const char *list = NULL;
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        const char *name = names + at;
        ssize_t size;
        if (strcmp(name, ACCESS_LIST) == 0 || (has_group && !strcmp(name, "system.nfs4_acl")))
            list = name;
        else if (!starts_with(name, "system.") && !describes_content(name) &&
                 (size = lgetxattr(path, name, value, XATTR_SIZE_MAX)) >= 0)
            fsetxattr(descriptor, name, value, (size_t)size, 0);
    }
    bool is_taken = true;
    if (list) {
        ssize_t size = lgetxattr(path, list, value, XATTR_SIZE_MAX);
        if (size > 0 && !has_group)
            revoke_owning_group(value, (size_t)size);
        is_taken = size >= 0 && fsetxattr(descriptor, list, value, (size_t)size, 0) == 0;
    } else {
        fremovexattr(descriptor, ACCESS_LIST); /* the folder's default */
        fchmod(descriptor, mode & (has_group ? 0777 : 0707));
    }
    free(names);
    return is_taken;
}

/* As far as the user's rights and the file system allow. */
static bool take_permissions(int descriptor, const char *path, const struct stat *replaced)
{
    bool has_group = fchown(descriptor, replaced->st_uid, replaced->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, replaced->st_gid) == 0;
    return take_attributes(descriptor, path, replaced->st_mode, has_group);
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
    bool is_ready = !replaced || take_permissions(descriptor, file->target, replaced);
    file->stream = is_ready ? fdopen(descriptor, "wb") : NULL;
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
    /* NFS, for one, cannot look and rename in one step, and FAT cannot link either. */
    if (errno != EEXIST && link(temporary, file->target) == 0) {
        unlink(temporary);
        return true;
    }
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
