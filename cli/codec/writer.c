#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "codec.h"

bool writer_refuse(const struct writer *writer, const char *format, ...)
{
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return reader_fail(writer->origin, "%s cannot hold %s", writer->codec->title, what);
}

bool writer_expect_size(const struct writer *writer, const struct image *image, uint64_t max_side)
{
    if (image_pixels(image) == 0 || writer->options.page_count == 0)
        return writer_refuse(writer, "an image without pixels; write NPY");
    return max_u64(image->width, image->height) <= max_side ||
           writer_refuse(writer, "more than %" PRIu64 " pixels a side", max_side);
}

bool writer_expect_one_page(const struct writer *writer)
{
    return writer->options.page_count == 1 ||
           writer_refuse(writer, "%" PRIu64 " pages; choose one with --pages, or write TIFF",
                         writer->options.page_count);
}

bool writer_fail_memory(const struct writer *writer)
{
    return reader_fail_memory(writer->origin);
}

void writer_warn_of_loss(const struct writer *writer, const char *what)
{
    add_warning(writer->failure, writer->output->name, "%s cannot hold %s; TIFF would keep it",
                writer->codec->title, what);
}

bool writer_open(struct writer *writer, const struct codec *codec, struct reader *origin,
                 struct write_options options)
{
    *writer = (struct writer){codec, options, origin, .failure = origin->input->failure};
    writer->state = calloc(1, codec->encoder->state_size + 1);
    return writer->state || writer_fail_memory(writer);
}

void writer_close(struct writer *writer)
{
    if (writer->state && writer->codec->encoder->close)
        writer->codec->encoder->close(writer);
    free(writer->state);
    writer->state = NULL;
}

static bool is_tiff(const struct writer *writer)
{
    return writer->codec->encoder == &tiff_encoder;
}

struct image writer_adapt(const struct writer *writer, const struct image *image)
{
    struct image result = *image;
    result.type = writer->options.type ? writer->options.type : image->type;
    result.white = 0;
    result.is_premultiplied &= is_tiff(writer);
    result.has_mask &= is_tiff(writer);
    if (image->model != MODEL_CMYK)
        result.is_inverted &= is_tiff(writer);
    else if (writer->codec != writer->origin->codec)
        result.is_inverted = writer->codec->encoder == &jpeg_encoder; /* as Adobe has it */
    return result;
}

bool writer_accepts(struct writer *writer, const struct image *image, uint64_t origin_page)
{
    writer->origin_page = origin_page;
    /* Its ranges depend on the type, and are not those that a curve fills. */
    bool has_lab_type = image->type == reader_page(writer->origin, origin_page)->type &&
                        !type_is_float(image->type) && !type_is_signed(image->type);
    if (image->model == MODEL_LAB && !(is_tiff(writer) && has_lab_type))
        return reader_fail(writer->origin,
                           "Lab and deep YCbCr are written only as TIFF of the input's "
                           "unsigned type; convert the image to RGB first");
    return writer->codec->encoder->accepts(writer, image);
}

static void warn_of_losses(const struct writer *writer)
{
    const struct encoder *encoder = writer->codec->encoder;
    const struct metadata *metadata = writer->metadata;
    if (reader_page(writer->origin, writer->origin_page)->has_mask)
        writer_warn_of_loss(writer, "the input's mask");
    if (metadata_is_georeferenced(metadata))
        writer_warn_of_loss(writer, "the georeferencing");
    uint64_t orientation = tags_number(&metadata->tags, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    if (encoder != &png_encoder && encoder != &jpeg_encoder && orientation > ORIENTATION_TOPLEFT)
        writer_warn_of_loss(writer, "the orientation");
}

bool writer_start_page(struct writer *writer, const struct image *image, uint64_t origin_page)
{
    static const struct metadata none;
    bool strips = writer->options.strips_metadata;
    if (!strips && !reader_load_metadata(writer->origin, origin_page))
        return false;
    writer->metadata = strips ? &none : &writer->origin->metadata;
    writer->image = *image;
    writer->origin_page = origin_page;
    writer->rows_written = 0;
    if (!is_tiff(writer))
        warn_of_losses(writer);
    if (!writer->codec->encoder->start_page(writer))
        return false;
    writer->pages_written++;
    return true;
}

bool writer_write(struct writer *writer, struct block block)
{
    if (!writer->codec->encoder->write(writer, block))
        return false;
    writer->rows_written += block.rows;
    return true;
}

bool writer_finish(struct writer *writer)
{
    return !writer->codec->encoder->finish || writer->codec->encoder->finish(writer);
}
