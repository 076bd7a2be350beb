/* The files of a run, in their order, and what is to become of each. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include <sys/stat.h>

#include "bytes.h"
#include "options.h"

enum verdict {
    VERDICT_PENDING,
    VERDICT_DONE,
    VERDICT_SKIPPED, /* its output exists */
    VERDICT_IGNORED, /* found in a folder, and nothing that the command reads */
    VERDICT_FAILED,
    VERDICTS
};

/* What is known of a file before it is opened. */
enum finding {
    FINDING_NONE,
    FINDING_UNREADABLE, /* for the reason in `code` */
    FINDING_FOLDER,
    FINDING_FOREIGN,
    FINDING_LINKED_FOLDER,
    FINDING_IN_OUTPUT,
    FINDING_REPEATED,
    /* These are about its output, and leave it fit to be counted. */
    FINDING_EXISTS,
    FINDING_IS_ITS_OUTPUT,
    FINDING_REPLACES_INPUT,
    FINDING_NO_PLAIN_FILE,
    FINDING_LEAVES_FOLDER,
    FINDING_NO_FOLDER,
};

struct file {
    char *path;
    char *name; /* of its output under -o, if the run has an output for each file */
    dev_t device;
    ino_t inode;
    uint64_t size;
    int code;
    uint8_t finding;
    bool is_regular;
    bool is_found; /* in a folder, and not named by the user */
    bool has_failed;
};

struct files {
    struct bytes items; /* of struct file */
    bool is_many;       /* it may be any number, so what is printed must not depend on how many */
};

/* What a command takes. */
struct intake {
    size_t first_operand;
    bool takes_histograms; /* from folders, in place of images */
    bool mirrors;          /* it writes a file for each */
};

/* Reads the lists and walks the folders. Call files_free() whatever the result. */
bool files_gather(struct files *files, struct intake intake, const struct options *options,
                  struct failure *failure);
void files_free(struct files *files);

static inline size_t files_count(const struct files *files)
{
    return files->items.size / sizeof(struct file);
}

static inline struct file *file_at(const struct files *files, size_t index)
{
    return (struct file *)files->items.data + index;
}

static inline bool file_is_input(const struct file *file)
{
    return file->finding == FINDING_NONE || file->finding >= FINDING_EXISTS;
}

static inline bool file_is(const struct file *file, const struct stat *identity)
{
    return file->is_regular && file->device == identity->st_dev && file->inode == identity->st_ino;
}

#endif
