#include "base/buffered_writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void buffered_start(struct buffered_writer *out, sparsehist_write_callback sink, void *user_data)
{
    out->sink = sink;
    out->user_data = user_data;
    out->failed = false;
    out->end = out->text;
}

void buffered_flush(struct buffered_writer *out)
{
    size_t size = (size_t)(out->end - out->text);
    if (size > 0 && !out->failed)
        out->failed = out->sink(out->user_data, out->text, size) != 0;
    out->end = out->text;
}

void buffered_print(struct buffered_writer *out, const char *format, ...)
{
    char *piece = buffered_reserve(out);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(piece, MAX_PIECE_LENGTH, format, arguments);
    va_end(arguments);
    if (length >= 0 && length < MAX_PIECE_LENGTH)
        out->end += length;
    else
        out->failed = true;
}

void buffered_add(struct buffered_writer *out, const char *text, size_t size)
{
    for (size_t part; size > 0; text += part, size -= part) {
        part = size < MAX_PIECE_LENGTH ? size : MAX_PIECE_LENGTH;
        out->end = mempcpy(buffered_reserve(out), text, part);
    }
}

void buffered_add_escaped(struct buffered_writer *out, enum escape escape, const char *text)
{
    while (*text)
        out->end = put_escaped(buffered_reserve(out), escape, &text);
}
