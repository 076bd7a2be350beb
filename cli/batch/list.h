/* The file of --files-from. */
#ifndef CLI_LIST_H
#define CLI_LIST_H

#include "bytes.h"
#include "options.h"

/* Fills `names` with the list's names, each with its NUL. */
bool list_read(struct bytes *names, const struct options *options, struct failure *failure);

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define FOR_NAMES(name, names)                                                             \
    for (const char *name = bytes_text(names); (name) < bytes_text(names) + (names)->size; \
         (name) += strlen(name) + 1)
// NOLINTEND(bugprone-macro-parentheses)

#endif
