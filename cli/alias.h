/* The hidden name that a draft has before its own. A signal removes it. SIGKILL cannot, so a draft
 * is locked while it lives, and a later run removes those that are not. */
#ifndef CLI_ALIAS_H
#define CLI_ALIAS_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

struct alias {
    char path[PATH_MAX];
    atomic_int state;
};

/* A fresh name beside `target`; the file is the caller's to make. NULL with errno on failure. */
struct alias *alias_new(const char *target);

/* Leaves the file alone. */
void alias_free(struct alias *alias);

bool is_alias(const char *name);

/* Removes the abandoned drafts beside `target`. */
void alias_sweep(const char *target);

/* The path of `name` as seen from the folder that holds `file`. Sets errno on failure. */
bool path_beside(char path[PATH_MAX], const char *file, const char *name);

#endif
