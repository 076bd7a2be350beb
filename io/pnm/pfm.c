/* PFM: grey or RGB floats, bottom row first. The sign of the scale gives the byte order. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/writer.h"
#include "text.h"

struct pfm {
    uint64_t offset; /* of the bottom row */
    bool is_swapped;
};

static uint64_t row_offset(const struct pfm *pfm, const struct image *image, uint64_t y)
{
    return pfm->offset + (image->height - 1 - y) * image_row_bytes(image);
}

static bool open_pfm(struct reader *reader)
{
    struct pfm *pfm = reader->state;
    struct input *input = reader->input;
    struct image image = {.type = SPARSEHIST_F32, .channels = input->head.data[1] == 'F' ? 3 : 1};
    struct pnm_word word;
    if (!input_make_seekable(input) || !pnm_read_word(reader, &word) ||
        !pnm_read_number(reader, "width", UINT32_MAX, &image.width) ||
        !pnm_read_number(reader, "height", UINT32_MAX, &image.height) ||
        !pnm_read_word(reader, &word))
        return false;
    char *end;
    double scale = strtod(word.text, &end);
    if (word.ends_file)
        return input_fail_truncated(input);
    if (*end != '\0' || scale == 0 || !isfinite(scale))
        return reader_fail(reader, "corrupt PFM: '%s' is not a scale", word.text);
    pfm->is_swapped = (scale > 0) != IS_BIG_ENDIAN;
    if (!pnm_skip_line_feed(input, image_bytes(&image)) ||
        !input_expect(input, image_bytes(&image)))
        return false;
    pfm->offset = input->position;
    return reader_add_page(reader, &image);
}

static bool read_pfm(struct reader *reader, struct block block)
{
    const struct pfm *pfm = reader->state;
    const struct image *image = reader_page(reader, 0);
    size_t row_bytes = image_row_bytes(image);
    for (size_t y = 0; y < block.rows; y++) {
        if (!input_read_at(reader->input, row_offset(pfm, image, reader->rows_read + y),
                           block.samples + y * row_bytes, row_bytes))
            return false;
    }
    if (pfm->is_swapped)
        swap_byte_order(block.samples, block.rows * row_bytes / sizeof(float), sizeof(float));
    return true;
}

const struct decoder pfm_decoder = {
    .state_size = sizeof(struct pfm),

    .open = open_pfm,
    .read = read_pfm,
};

static bool accepts(const struct writer *writer, const struct image *image)
{
    if (image->has_alpha || (image->channels != 1 && image->channels != 3))
        return writer_refuse(writer, CAUSE_OTHER, "this image (%s); write TIFF",
                             image_summarize(image, 1).text);
    return true;
}

static bool start_page(struct writer *writer)
{
    struct pfm *pfm = writer->state;
    const struct image *image = &writer->image;
    char header[96];
    pfm->offset = (uint64_t)snprintf(header, sizeof header, "P%c\n%" PRIu64 " %" PRIu64 "\n%s\n",
                                     image->channels == 3 ? 'F' : 'f', image->width, image->height,
                                     IS_BIG_ENDIAN ? "1.0" : "-1.0");
    return output_allow_any_order(writer->output, image_bytes(image)) &&
           output_write_at(writer->output, 0, header, pfm->offset);
}

static bool write_pfm(struct writer *writer, struct block block)
{
    size_t row_bytes = image_row_bytes(&writer->image);
    for (size_t y = 0; y < block.rows; y++) {
        uint64_t offset = row_offset(writer->state, &writer->image, writer->rows_written + y);
        if (!output_write_at(writer->output, offset, block.samples + y * row_bytes, row_bytes))
            return false;
    }
    return true;
}

const struct encoder pfm_encoder = {
    .state_size = sizeof(struct pfm),
    .accepts = accepts,
    .start_page = start_page,
    .write = write_pfm,
};
