#include "draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

/* Global because a signal handler removes it. */
static char temporary_path[PATH_MAX];

static void remove_and_die(int signal_number)
{
    unlink(temporary_path);
    raise(signal_number); /* SA_RESETHAND has restored the default action */
}

static void remove_on_signals(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGPIPE,
                                SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    struct sigaction action = {.sa_handler = remove_and_die, .sa_flags = SA_RESETHAND};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}

/* The path of `name` as seen from the folder that holds `file`. */
static bool path_beside(char path[PATH_MAX], const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    int folder_length = slash && *name != '/' ? (int)(slash - file) + 1 : 0;
    if (snprintf(path, PATH_MAX, "%.*s%s", folder_length, file, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static bool follow_links(char target[PATH_MAX], const char *path)
{
    if (!path_beside(target, "", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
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

static bool choose_temporary_path(const char *target)
{
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return false;
    char name[40];
    snprintf(name, sizeof name, ".sparsehist-%016" PRIx64, random);
    return path_beside(temporary_path, target, name);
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

static bool give_name(struct draft *draft)
{
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(draft->stream));
    draft->is_named = linkat(AT_FDCWD, self, AT_FDCWD, temporary_path, AT_SYMLINK_FOLLOW) == 0;
    return draft->is_named;
}

/* As far as the user's rights and the file system allow. */
static void take_permissions(int descriptor, const struct stat *replaced)
{
    bool has_group = fchown(descriptor, replaced->st_uid, replaced->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, replaced->st_gid) == 0;
    fchmod(descriptor, replaced->st_mode & (has_group ? 0777 : 0707));
}

bool draft_open(struct draft *draft, const char *path, const struct stat *replaced)
{
    if (!follow_links(draft->target, path) || !choose_temporary_path(draft->target))
        return false;
    remove_on_signals();

    mode_t mode = replaced ? 0600 : 0666;
    int descriptor = open_unnamed(draft->target, mode);
    if (descriptor < 0) {
        descriptor = open(temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        if (descriptor < 0)
            return false;
        draft->is_named = true;
    }
    if (replaced)
        take_permissions(descriptor, replaced);
    draft->stream = fdopen(descriptor, "wb");
    if (!draft->stream)
        close(descriptor);
    return draft->stream != NULL;
}

bool draft_publish(struct draft *draft)
{
    if (!draft->is_named && !give_name(draft))
        return false;
    bool closed = fclose(draft->stream) == 0;
    draft->stream = NULL;
    if (!closed || rename(temporary_path, draft->target) != 0)
        return false;
    draft->is_named = false;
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
    if (draft->is_named)
        unlink(temporary_path);
    draft->stream = NULL;
    draft->is_named = false;
}
