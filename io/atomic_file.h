/* A file that takes its name only once it is complete. Until then the old file of that name is
 * untouched, and neither a failure nor a signal leaves the new one behind. */
#ifndef IO_ATOMIC_FILE_H
#define IO_ATOMIC_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

enum atomic_mode {
    ATOMIC_FOLLOW_LINKS,
    ATOMIC_REPLACE, /* a link too, so that nothing is written anywhere else */
    ATOMIC_CREATE,  /* it fails if the name is taken by then */
};

struct atomic_file {
    FILE *stream;
    enum atomic_mode mode;
    char target[PATH_MAX];
    struct temporary_name *temporary; /* NULL while it has no name */
};

/* These three set errno on failure. `replaced` is the file now at `path`, or NULL: the new one
 * takes its owner, group, permissions, access list and other extended attributes. */
bool atomic_file_open(struct atomic_file *file, const char *path, enum atomic_mode mode,
                      const struct stat *replaced);
bool atomic_file_commit(struct atomic_file *file);

/* Waits until the name that it was committed under is on the disk. */
bool atomic_file_sync_name(const struct atomic_file *file);

/* Removes the file unless it was committed. Accepts a zeroed one. */
void atomic_file_close(struct atomic_file *file);

/* Extended attributes that speak of one file's content, and so are not taken over. */
#define OWN_ATTRIBUTES "user.sparsehist."

enum {
    DESCRIPTOR_NONE = -1,
    DESCRIPTOR_OF_ANOTHER = -2 /* process */
};

/* The open descriptor that a path such as /dev/fd/3 leads to, where no file can take its place. */
int descriptor_named(const char *path);

bool is_temporary_name(const char *name);

/* A signal removes temporary names, but SIGKILL cannot. So a file is locked while it is written,
 * and this removes those beside `target` that are not. */
void remove_abandoned_files(const char *target);

#endif
