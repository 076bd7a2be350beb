#include "codec.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

static const struct codec codecs[] = {
    {"PNG", {"png"}, .decoder = &png_decoder, .encoder = &png_encoder},
    {"JPEG", {"jpeg", "jpg"}, .has_quality = true, &jpeg_decoder, &jpeg_encoder},
    {"NPY", {"npy"}, .decoder = &npy_decoder, .encoder = &npy_encoder},
};

enum {
    CODECS = sizeof codecs / sizeof *codecs
};

const struct codec *codec_named(const char *name)
{
    for (size_t i = 0; i < CODECS; i++) {
        const char *const *names = codecs[i].names;
        if (strcasecmp(name, names[0]) == 0 || (names[1] && strcasecmp(name, names[1]) == 0))
            return &codecs[i];
    }
    return NULL;
}

static const struct codec *codec_of(const struct input *input)
{
    for (size_t i = 0; i < CODECS; i++) {
        if (codecs[i].decoder->recognizes(input->head, input->head_size))
            return &codecs[i];
    }
    return NULL;
}

bool reader_open(struct reader *reader, struct input *input)
{
    *reader = (struct reader){.codec = codec_of(input), .input = input, .row_multiple = 1};
    if (!reader->codec)
        return fail(input->failure, input->name, "not a PNG, JPEG or NPY file");
    reader->state = calloc(1, reader->codec->decoder->state_size);
    if (!reader->state)
        return fail_memory(input->failure, input->name);
    return reader->codec->decoder->open(reader);
}

bool reader_read(struct reader *reader, void *strip, uint64_t rows)
{
    if (!reader->codec->decoder->read(reader, strip, rows))
        return false;
    reader->rows_read += rows;
    return true;
}

void reader_close(struct reader *reader)
{
    if (reader->state && reader->codec->decoder->close)
        reader->codec->decoder->close(reader);
    free(reader->state);
    reader->state = NULL;
}

bool writer_open(struct writer *writer, const struct codec *codec, struct output *output,
                 const struct image *image, struct write_options options)
{
    *writer = (struct writer){codec, output, *image, options, NULL};
    if (codec->encoder->state_size > 0) {
        writer->state = calloc(1, codec->encoder->state_size);
        if (!writer->state)
            return fail_memory(output->failure, output->name);
    }
    return codec->encoder->open(writer);
}

bool writer_write(struct writer *writer, const void *strip, uint64_t rows)
{
    return writer->codec->encoder->write(writer, strip, rows);
}

bool writer_finish(struct writer *writer)
{
    return !writer->codec->encoder->finish || writer->codec->encoder->finish(writer);
}

void writer_close(struct writer *writer)
{
    if (writer->state && writer->codec->encoder->close)
        writer->codec->encoder->close(writer);
    free(writer->state);
    writer->state = NULL;
}

bool expect_one_picture(const struct image *image, const char *title, uint64_t longest_side,
                        const char *file, struct failure *failure)
{
    if (image_pixels(image) == 0)
        return fail(failure, file, "%s cannot hold an image without pixels; write NPY", title);
    if (image->pages != 1)
        return fail(failure, file, "%s cannot hold %" PRIu64 " pages; write NPY", title,
                    image->pages);
    if (image->width > longest_side || image->height > longest_side)
        return fail(failure, file, "%s cannot hold more than %" PRIu64 " pixels a side", title,
                    longest_side);
    return true;
}
