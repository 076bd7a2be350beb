#include "draft.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "alias.h"

enum {
    MAX_LINKS = 40
};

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
static int open_unnamed(const char *target, mode_t mode)
{
#ifdef O_TMPFILE
    char folder[PATH_MAX];
    if (access("/proc/self/fd", X_OK) == 0 && path_beside(folder, target, "."))
        return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
#endif
    return -1;
}

static bool link_unnamed(const struct draft *draft, const char *path)
{
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(draft->stream));
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static int open_named(struct draft *draft, mode_t mode)
{
    draft->alias = alias_new(draft->target);
    return draft->alias ? open(draft->alias->path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode)
                        : -1;
}

/* As far as the user's rights and the file system allow. */
static void take_permissions(int descriptor, const struct stat *replaced)
{
    bool has_group = fchown(descriptor, replaced->st_uid, replaced->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, replaced->st_gid) == 0;
    fchmod(descriptor, replaced->st_mode & (has_group ? 0777 : 0707));
}

bool draft_open(struct draft *draft, const char *path, enum draft_manner manner,
                const struct stat *replaced)
{
    draft->manner = manner;
    if (!(manner == DRAFT_FOLLOWS_LINKS ? follow_links(draft->target, path)
                                        : path_beside(draft->target, "", path)))
        return false;
    mode_t mode = replaced ? 0600 : 0666;
    int descriptor = open_unnamed(draft->target, mode);
    descriptor = descriptor < 0 ? open_named(draft, mode) : descriptor;
    if (descriptor < 0)
        return false;
    flock(descriptor, LOCK_EX); /* against alias_sweep(), where the file system has locks */
    if (replaced)
        take_permissions(descriptor, replaced);
    draft->stream = fdopen(descriptor, "wb");
    if (!draft->stream)
        close(descriptor);
    return draft->stream != NULL;
}

static bool rename_alias(const struct draft *draft)
{
    const char *alias = draft->alias->path;
    if (draft->manner != DRAFT_IS_NEW)
        return rename(alias, draft->target) == 0;
    if (renameat2(AT_FDCWD, alias, AT_FDCWD, draft->target, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS, for one, cannot look and rename in one step. */
    struct stat found;
    if (errno == EEXIST || lstat(draft->target, &found) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(alias, draft->target) == 0;
}

bool draft_publish(struct draft *draft)
{
    /* Closing a copy brings out late write errors, and keeps the lock. */
    int copy = dup(fileno(draft->stream));
    if (copy < 0 || close(copy) != 0)
        return false;
    if (!draft->alias) {
        if (link_unnamed(draft, draft->target))
            return true;
        if (errno != EEXIST || draft->manner == DRAFT_IS_NEW)
            return false;
        draft->alias = alias_new(draft->target);
        if (!draft->alias || !link_unnamed(draft, draft->alias->path))
            return false;
    }
    if (!rename_alias(draft))
        return false;
    alias_free(draft->alias);
    draft->alias = NULL;
    return true;
}

bool draft_sync_name(const struct draft *draft)
{
    char folder[PATH_MAX];
    int descriptor =
        path_beside(folder, draft->target, ".") ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    int code = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    errno = code;
    return code == 0 || code == EINVAL;
}

void draft_close(struct draft *draft)
{
    if (draft->stream)
        fclose(draft->stream);
    if (draft->alias)
        unlink(draft->alias->path);
    alias_free(draft->alias);
    draft->stream = NULL;
    draft->alias = NULL;
}
