/* Where a result goes. A regular file is replaced whole or not at all; standard output, a device
 * or a FIFO is written as it is. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "draft.h"
#include "failure.h"

struct output {
    const char *name; /* for messages */
    FILE *stream;     /* text may be printed here unchecked: output_commit() finds any error */
    bool is_terminal;
    struct draft draft;
    struct failure *failure;
};

/* The path "-" is standard output. Refuses to write over the file `protected`, which may be NULL.
 * Call output_close() whatever the result. */
bool output_open(struct output *output, const char *path, const struct stat *protected,
                 struct failure *failure);
bool output_write(struct output *output, const void *bytes, size_t size);
bool output_commit(struct output *output);

/* Discards a file that was not committed. Accepts a zeroed output. */
void output_close(struct output *output);

/* What follows the last dot of the file's name; NULL if there is none. */
const char *path_extension(const char *path);

/* Fails if anything printed to `stream` was lost. */
bool flush_checked(FILE *stream, const char *name, struct failure *failure);

#endif
