/* A file that takes its name only once it is complete. Until then the old file of that name is
 * untouched, and neither a failure nor a signal leaves the draft behind. One exists at a time. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

struct draft {
    FILE *stream;
    char target[PATH_MAX];
    bool is_named;
};

/* Both set errno on failure. `replaced` is the file now at `path`, or NULL: the draft takes its
 * permissions. A symbolic link is followed, not replaced. */
bool draft_open(struct draft *draft, const char *path, const struct stat *replaced);
bool draft_publish(struct draft *draft);

/* Waits until the name that it was published under is on the disk. Sets errno on failure. */
bool draft_sync_name(const struct draft *draft);

/* Removes the draft unless it was published. Accepts a zeroed one. */
void draft_close(struct draft *draft);

#endif
