#include <stdarg.h>
#include <stdlib.h>

#include "codec.h"

bool reader_fail(const struct reader *reader, const char *format, ...)
{
    char message[sizeof reader->input->failure->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return fail(reader->input->failure, reader->input->name, "%s", message);
}

bool reader_fail_memory(const struct reader *reader)
{
    return fail_memory(reader->input->failure, reader->input->name);
}

bool reader_add_page(struct reader *reader, const struct image *image)
{
    bytes_add(&reader->pages, image, sizeof *image);
    reader->page_count++;
    return !reader->pages.failed || reader_fail_memory(reader);
}

const struct image *reader_page(const struct reader *reader, uint64_t page)
{
    const struct image *pages = (const struct image *)reader->pages.data;
    return &pages[min_u64(page, reader->pages.size / sizeof *pages - 1)];
}

static bool open_decoder(struct reader *reader)
{
    reader->state = calloc(1, reader->codec->decoder->state_size);
    return reader->state ? reader->codec->decoder->open(reader) : reader_fail_memory(reader);
}

static void close_decoder(struct reader *reader)
{
    if (reader->state && reader->codec->decoder->close)
        reader->codec->decoder->close(reader);
    free(reader->state);
    reader->state = NULL;
    bytes_free(&reader->pages);
    reader->page_count = 0;
}

bool reader_open(struct reader *reader, struct input *input, struct read_options options)
{
    *reader = (struct reader){.codec = codec_of(input), .input = input, .options = options};
    if (!reader->codec)
        return reader_fail(reader, NOT_AN_IMAGE);
    if (options.layout && reader->codec->decoder != &npy_decoder)
        return fail_usage(reader->input->failure, reader->input->name,
                          "--layout is for NPY, and this is %s", reader->codec->title);
    return open_decoder(reader);
}

void reader_close(struct reader *reader)
{
    close_decoder(reader);
    metadata_free(&reader->metadata);
}

static bool reopen(struct reader *reader)
{
    const struct image before = *reader_page(reader, 0);
    close_decoder(reader);
    reader->is_rereading = true;
    if (!input_seek(reader->input, 0) || !open_decoder(reader))
        return false;
    const struct image *now = reader_page(reader, 0);
    return (images_are_alike(&before, now) && before.width == now->width &&
            before.height == now->height) ||
           reader_fail(reader, "the file changed while it was read");
}

bool reader_start_page(struct reader *reader, uint64_t page)
{
    bool has_begun = reader->rows_read > 0;
    reader->page = page;
    reader->rows_read = 0;
    if (reader->codec->decoder->start_page)
        return reader->codec->decoder->start_page(reader);
    return !has_begun || reopen(reader);
}

bool reader_read(struct reader *reader, struct block block)
{
    if (!reader->codec->decoder->read(reader, block))
        return false;
    reader->rows_read += block.rows;
    return true;
}

bool reader_load_metadata(struct reader *reader, uint64_t page)
{
    const struct decoder *decoder = reader->codec->decoder;
    return (!decoder->load_metadata || decoder->load_metadata(reader, page)) &&
           (!metadata_failed(&reader->metadata) || reader_fail_memory(reader));
}
