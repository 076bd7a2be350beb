/* A file that takes its name only once it is complete. Until then the old file of that name is
 * untouched, and neither a failure nor a signal leaves the draft behind. Each thread has at most
 * one. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

enum draft_manner {
    DRAFT_FOLLOWS_LINKS,
    DRAFT_REPLACES, /* a link too, so that nothing is written anywhere else */
    DRAFT_IS_NEW,   /* it fails if the name is taken by then */
};

struct draft {
    FILE *stream;
    enum draft_manner manner;
    char target[PATH_MAX];
    struct alias *alias; /* its name in the meantime, if it needs one */
};

/* Both set errno on failure. `replaced` is the file now at `path`, or NULL: the draft takes its
 * permissions. */
bool draft_open(struct draft *draft, const char *path, enum draft_manner manner,
                const struct stat *replaced);
bool draft_publish(struct draft *draft);

/* Waits until the name that it was published under is on the disk. Sets errno on failure. */
bool draft_sync_name(const struct draft *draft);

/* Removes the draft unless it was published. Accepts a zeroed one. */
void draft_close(struct draft *draft);

#endif
