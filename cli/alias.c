#include "alias.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define PREFIX ".sparsehist-"

enum {
    RANDOM_DIGITS = 16,
    MAX_ALIASES = 256 /* as many as threads */
};

enum {
    ALIAS_FREE,
    ALIAS_TAKEN,
    ALIAS_NAMED,
    ALIAS_DOOMED /* by a signal; its path then changes no more */
};

/* Global because a signal handler removes them. */
static struct alias aliases[MAX_ALIASES];

static void remove_and_die(int signal_number)
{
    for (size_t i = 0; i < MAX_ALIASES; i++) {
        if (atomic_exchange(&aliases[i].state, ALIAS_DOOMED) == ALIAS_NAMED)
            unlink(aliases[i].path);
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

bool path_beside(char path[PATH_MAX], const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    int folder_length = slash && *name != '/' ? (int)(slash - file) + 1 : 0;
    if (snprintf(path, PATH_MAX, "%.*s%s", folder_length, file, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

static bool change_state(struct alias *alias, int from, int to)
{
    return atomic_compare_exchange_strong(&alias->state, &from, to);
}

struct alias *alias_new(const char *target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, remove_on_signals);
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return NULL;
    char name[sizeof PREFIX + RANDOM_DIGITS];
    snprintf(name, sizeof name, PREFIX "%016" PRIx64, random);
    errno = EINTR;
    for (struct alias *alias = aliases; alias < aliases + MAX_ALIASES; alias++) {
        if (!change_state(alias, ALIAS_FREE, ALIAS_TAKEN))
            continue;
        if (path_beside(alias->path, target, name) && change_state(alias, ALIAS_TAKEN, ALIAS_NAMED))
            return alias;
        change_state(alias, ALIAS_TAKEN, ALIAS_FREE);
        break;
    }
    return NULL;
}

void alias_free(struct alias *alias)
{
    if (alias)
        change_state(alias, ALIAS_NAMED, ALIAS_FREE);
}

bool is_alias(const char *name)
{
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 &&
           strlen(name) == strlen(PREFIX) + RANDOM_DIGITS &&
           strspn(name + strlen(PREFIX), "0123456789abcdef") == RANDOM_DIGITS;
}

void alias_sweep(const char *target)
{
    char path[PATH_MAX];
    DIR *folder = path_beside(path, target, ".") ? opendir(path) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int flags = O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
        int file = is_alias(entry->d_name) ? openat(dirfd(folder), entry->d_name, flags) : -1;
        if (file < 0)
            continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(file);
    }
    closedir(folder);
}
