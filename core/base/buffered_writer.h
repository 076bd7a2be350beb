/* Gathers short pieces of text into few large writes, for listings of millions of rows. */
#ifndef SPARSEHIST_BASE_BUFFERED_WRITER_H
#define SPARSEHIST_BASE_BUFFERED_WRITER_H

#include "base/escape.h"

enum {
    MAX_PIECE_LENGTH = 1024
};

struct buffered_writer {
    sparsehist_write_callback sink;
    void *user_data;
    bool failed; /* the sink is then not called again */
    char *end;   /* write the next piece here, and move this past it */
    char text[(1 << 15) + MAX_PIECE_LENGTH];
};

void buffered_start(struct buffered_writer *out, sparsehist_write_callback sink, void *user_data);
void buffered_flush(struct buffered_writer *out);

/* Makes room for one piece and returns where it goes. */
static inline char *buffered_reserve(struct buffered_writer *out)
{
    if (out->text + sizeof out->text - out->end < MAX_PIECE_LENGTH)
        buffered_flush(out);
    return out->end;
}

/* One piece. Not for floats, which would follow the locale. */
__attribute__((format(printf, 2, 3))) void buffered_print(struct buffered_writer *out,
                                                          const char *format, ...);

/* Text of any length. */
void buffered_add(struct buffered_writer *out, const char *text, size_t size);
void buffered_add_escaped(struct buffered_writer *out, enum escape escape, const char *text);

#endif
