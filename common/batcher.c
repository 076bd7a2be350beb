#include "batcher.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void batcher_start(struct batcher *batcher, sparsehist_write_callback sink, void *user_data)
{
    batcher->sink = sink;
    batcher->user_data = user_data;
    batcher->failed = false;
    batcher->end = batcher->text;
}

void batcher_flush(struct batcher *batcher)
{
    size_t size = (size_t)(batcher->end - batcher->text);
    if (size > 0 && !batcher->failed)
        batcher->failed = batcher->sink(batcher->user_data, batcher->text, size) != 0;
    batcher->end = batcher->text;
}

void batcher_print(struct batcher *batcher, const char *format, ...)
{
    char *piece = batcher_reserve(batcher);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(piece, LONGEST_PIECE, format, arguments);
    va_end(arguments);
    if (length >= 0 && length < LONGEST_PIECE)
        batcher->end += length;
    else
        batcher->failed = true;
}

void batcher_add(struct batcher *batcher, const char *text, size_t size)
{
    for (size_t part; size > 0; text += part, size -= part) {
        part = size < LONGEST_PIECE ? size : LONGEST_PIECE;
        batcher->end = mempcpy(batcher_reserve(batcher), text, part);
    }
}

void batcher_add_escaped(struct batcher *batcher, enum escape escape, const char *text)
{
    while (*text)
        batcher->end = put_escaped(batcher_reserve(batcher), escape, &text);
}
