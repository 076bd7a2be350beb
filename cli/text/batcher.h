/* Gathers short pieces of text into few large writes, for listings of millions of rows. */
#ifndef CLI_BATCHER_H
#define CLI_BATCHER_H

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_PIECE = 1024
};

struct batcher {
    FILE *stream;
    char *end; /* write the next piece here, and move this past it */
    char text[(1 << 16) + LONGEST_PIECE];
};

static inline void batcher_start(struct batcher *batcher, FILE *stream)
{
    batcher->stream = stream;
    batcher->end = batcher->text;
}

static inline void batcher_flush(struct batcher *batcher)
{
    fwrite(batcher->text, 1, (size_t)(batcher->end - batcher->text), batcher->stream);
    batcher->end = batcher->text;
}

/* Makes room for one piece and returns where it goes. */
static inline char *batcher_reserve(struct batcher *batcher)
{
    if (batcher->text + sizeof batcher->text - batcher->end < LONGEST_PIECE)
        batcher_flush(batcher);
    return batcher->end;
}

/* Text of any length. */
static inline void batcher_add(struct batcher *batcher, const char *text, size_t size)
{
    for (size_t part; size > 0; text += part, size -= part) {
        part = size < LONGEST_PIECE ? size : LONGEST_PIECE;
        batcher->end = mempcpy(batcher_reserve(batcher), text, part);
    }
}

#endif
