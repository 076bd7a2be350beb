/* Which entry of which folder a path names, however it is spelled. A hard link is another entry. */
#ifndef CLI_ENTRIES_H
#define CLI_ENTRIES_H

#include <stdbool.h>

/* From the root, with links followed in all but the last part; what does not exist is taken as
 * written. For the caller to free; NULL on failure. */
char *entry_path(const char *path);

/* The same, with the last part followed too. */
char *target_path(const char *path);

bool is_same_entry(const char *a, const char *b);

/* Whether `path` names `entry`, or is a link that leads by way of it. */
bool leads_through(const char *path, const char *entry);

#endif
