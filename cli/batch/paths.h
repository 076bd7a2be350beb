/* Paths as text. What is returned is for the caller to free, and NULL if memory is short. */
#ifndef CLI_BATCH_PATHS_H
#define CLI_BATCH_PATHS_H

#include <stdbool.h>
#include <stddef.h>

/* Either may be empty. */
char *path_join(const char *folder, const char *name);

/* From the root and without ".", ".." or a slash at its end, so "" for the root itself. Links are
 * not followed. */
char *path_absolute(const char *path, const char *current_folder);

/* Of two absolute paths: what follows `folder`, or NULL if `path` is neither that nor within it. */
const char *path_within(const char *path, const char *folder);

/* The length of what precedes the last part, its slash included. */
size_t path_folder_length(const char *path);

/* Which entry of which folder a path names, however it is spelled. A hard link is another entry. */

/* From the root, with links followed in all but the last part; what does not exist is taken as
 * written. For the caller to free; NULL on failure. */
char *entry_path(const char *path);

/* The same, with the last part followed too. */
char *target_path(const char *path);

bool is_same_entry(const char *a, const char *b);

/* Whether `path` names `entry`, or is a link that leads by way of it. */
bool leads_through(const char *path, const char *entry);

#endif
