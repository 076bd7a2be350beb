/* The bytes of an input, read once from start to end, so that a pipe serves as well as a file. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <stdio.h>
#include <sys/stat.h>

#include "failure.h"

struct input {
    const char *name; /* for messages */
    FILE *stream;
    struct stat identity;
    uint8_t head[16]; /* the first bytes, which tell the format; reads return them too */
    size_t head_size;
    uint64_t position;
    struct failure *failure;
};

/* The path "-" is standard input. Call input_close() whatever the result. */
bool input_open(struct input *input, const char *path, struct failure *failure);
void input_close(struct input *input);

/* Reads exactly `size` bytes. */
bool input_read(struct input *input, void *bytes, size_t size);

/* Reads from 1 to `capacity` bytes and returns how many, or fails and returns 0. */
size_t input_read_some(struct input *input, void *bytes, size_t capacity);

/* Fails if fewer than `size` bytes are left. A pipe cannot tell, and passes. */
bool input_expect(struct input *input, uint64_t size);

#endif
