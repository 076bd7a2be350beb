/* Gathers short pieces of text into few large writes, for listings of millions of rows. */
#ifndef COMMON_BATCHER_H
#define COMMON_BATCHER_H

#include "escape.h"

enum {
    LONGEST_PIECE = 1024
};

struct batcher {
    sparsehist_write_callback sink;
    void *user_data;
    bool failed; /* the sink is then not called again */
    char *end;   /* write the next piece here, and move this past it */
    char text[(1 << 15) + LONGEST_PIECE];
};

void batcher_start(struct batcher *batcher, sparsehist_write_callback sink, void *user_data);
void batcher_flush(struct batcher *batcher);

/* Makes room for one piece and returns where it goes. */
static inline char *batcher_reserve(struct batcher *batcher)
{
    if (batcher->text + sizeof batcher->text - batcher->end < LONGEST_PIECE)
        batcher_flush(batcher);
    return batcher->end;
}

/* One piece. Not for floats, which would follow the locale. */
__attribute__((format(printf, 2, 3))) void batcher_print(struct batcher *batcher,
                                                         const char *format, ...);

/* Text of any length. */
void batcher_add(struct batcher *batcher, const char *text, size_t size);
void batcher_add_escaped(struct batcher *batcher, enum escape escape, const char *text);

#endif
