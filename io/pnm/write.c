/* Raw PBM, PGM, PPM and PAM. Under the name PNM it is PGM or PPM if they can hold the page, and
 * otherwise PAM. */
#include <inttypes.h>
#include <string.h>

#include "io/writer.h"

static bool is_called(const struct writer *writer, const char *title)
{
    return strcmp(writer->format->title, title) == 0;
}

static bool is_gray_or_rgb(const struct image *image)
{
    return !image->has_alpha && (image->channels == 1 || image->channels == 3);
}

static bool accepts(const struct writer *writer, const struct image *image)
{
    if (!writer_expect_type(writer, image))
        return false;
    if (is_called(writer, "PNM") || is_called(writer, "PAM"))
        return true;
    if (!is_gray_or_rgb(image) || is_called(writer, "PPM") != (image->channels == 3))
        return writer_refuse(writer, CAUSE_OTHER, "this image (%s); write PNM",
                             image_summarize(image, 1).text);
    return !is_called(writer, "PBM") || image->type == SPARSEHIST_U8 ||
           writer_refuse(writer, CAUSE_OTHER, "shades of grey; write PGM");
}

static const char *tuple_type(const struct image *image)
{
    uint32_t colors = image_color_channels(image);
    return image->model == MODEL_CMYK ? "CMYK"
           : colors == 1              ? "GRAYSCALE"
           : colors == 3              ? "RGB"
                                      : "MULTIBAND";
}

static bool start_page(struct writer *writer)
{
    const struct image *image = &writer->image;
    FILE *stream = writer->output->stream;
    unsigned maxval = image->type == SPARSEHIST_U8 ? UINT8_MAX : UINT16_MAX;
    if (is_called(writer, "PBM"))
        fprintf(stream, "P4\n%" PRIu64 " %" PRIu64 "\n", image->width, image->height);
    else if (is_gray_or_rgb(image) && !is_called(writer, "PAM"))
        fprintf(stream, "P%d\n%" PRIu64 " %" PRIu64 "\n%u\n", image->channels == 1 ? 5 : 6,
                image->width, image->height, maxval);
    else
        fprintf(stream,
                "P7\nWIDTH %" PRIu64 "\nHEIGHT %" PRIu64
                "\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s%s\nENDHDR\n",
                image->width, image->height, image->channels, maxval, tuple_type(image),
                image->has_alpha ? "_ALPHA" : "");
    return true;
}

static bool write_bits(struct writer *writer, uint8_t *row)
{
    size_t width = writer->image.width;
    for (size_t x = 0; x < width; x++) {
        if (row[x] != 0 && row[x] != UINT8_MAX)
            return writer_refuse(writer, CAUSE_OTHER, "shades of grey; write PGM");
        int is_black = row[x] == 0;
        row[x / 8] = (uint8_t)((x % 8 ? row[x / 8] : 0) | is_black << (7 - x % 8));
    }
    return output_write(writer->output, row, divide_up(width, 8));
}

static bool write_pnm(struct writer *writer, struct block block)
{
    size_t row_bytes = image_row_bytes(&writer->image);
    if (is_called(writer, "PBM")) {
        for (size_t y = 0; y < block.rows; y++) {
            if (!write_bits(writer, block.samples + y * row_bytes))
                return false;
        }
        return true;
    }
    if (writer->image.type == SPARSEHIST_U16 && !IS_BIG_ENDIAN)
        swap_byte_order(block.samples, block.rows * row_bytes / 2, 2);
    return output_write(writer->output, block.samples, block.rows * row_bytes);
}

const struct encoder pnm_encoder = {
    .accepts = accepts,
    .start_page = start_page,
    .write = write_pnm,
};
