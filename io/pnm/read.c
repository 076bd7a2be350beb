/* PBM, PGM and PPM, raw or plain, and PAM. Raw images that follow one another are pages. */
#include <inttypes.h>
#include <string.h>

#include "io/util/parse.h"
#include "text.h"

struct raster {
    char kind; /* the digit after the P */
    uint64_t maxval;
    uint64_t offset;
};

static bool is_plain(const struct raster *raster)
{
    return raster->kind <= '3';
}

static bool is_bitmap(const struct raster *raster)
{
    return raster->kind == '1' || raster->kind == '4';
}

static bool read_pnm_header(struct reader *reader, struct raster *raster, struct image *image)
{
    image->channels = raster->kind == '3' || raster->kind == '6' ? 3 : 1;
    image->is_inverted = is_bitmap(raster);
    return pnm_read_number(reader, "width", UINT32_MAX, &image->width) &&
           pnm_read_number(reader, "height", UINT32_MAX, &image->height) &&
           (is_bitmap(raster) || pnm_read_number(reader, "maxval", UINT16_MAX, &raster->maxval));
}

static void take_tuple_word(const char *word, struct image *image)
{
    const char *suffix = strrchr(word, '_');
    image->has_alpha |= suffix && strcmp(suffix, "_ALPHA") == 0;
    if (strncmp(word, "CMYK", 4) == 0)
        image->model = MODEL_CMYK;
}

static bool read_pam_header(struct reader *reader, struct raster *raster, struct image *image)
{
    uint64_t depth = 0;
    raster->maxval = 0;
    for (struct pnm_word word = {0}; strcmp(word.text, "ENDHDR") != 0;) {
        bool is_read = pnm_read_word(reader, &word);
        if (is_read && strcmp(word.text, "WIDTH") == 0)
            is_read = pnm_read_number(reader, "width", UINT32_MAX, &image->width);
        else if (is_read && strcmp(word.text, "HEIGHT") == 0)
            is_read = pnm_read_number(reader, "height", UINT32_MAX, &image->height);
        else if (is_read && strcmp(word.text, "DEPTH") == 0)
            is_read = pnm_read_number(reader, "depth", MAX_CHANNELS, &depth);
        else if (is_read && strcmp(word.text, "MAXVAL") == 0)
            is_read = pnm_read_number(reader, "maxval", UINT16_MAX, &raster->maxval);
        if (!is_read)
            return false;
        take_tuple_word(word.text, image);
    }
    image->channels = (uint32_t)depth;
    image->has_alpha &= depth > 1;
    if (image_color_channels(image) < 4)
        image->model = MODEL_PLAIN;
    return (image->width && image->height && depth && raster->maxval) ||
           reader_fail(reader, "corrupt PAM: the header lacks WIDTH, HEIGHT, DEPTH or MAXVAL");
}

/* Of a plain raster, the fewest that it can take. */
static uint64_t raster_bytes(const struct raster *raster, const struct image *image)
{
    if (is_plain(raster))
        return saturating_product(image_pixels(image), image->channels);
    return is_bitmap(raster) ? divide_up(image->width, 8) * image->height : image_bytes(image);
}

/* Starts after the magic number, and ends after a raw raster. */
static bool add_page(struct reader *reader, struct raster *raster)
{
    struct input *input = reader->input;
    struct image image = {0};
    if (!(raster->kind == '7' ? read_pam_header : read_pnm_header)(reader, raster, &image))
        return false;
    image.type = raster->maxval > UINT8_MAX ? SPARSEHIST_U16 : SPARSEHIST_U8;
    image.white = raster->maxval == UINT8_MAX || raster->maxval == UINT16_MAX ? 0 : raster->maxval;
    uint64_t size = raster_bytes(raster, &image);
    if (!pnm_skip_line_feed(input, size) || !input_expect(input, size))
        return false;
    raster->offset = input->position;
    struct bytes *rasters = reader->state;
    bytes_add(rasters, raster, sizeof *raster);
    return (!rasters->failed || reader_fail_memory(reader)) && reader_add_page(reader, &image) &&
           input_seek(input, raster->offset + size);
}

static bool open_pnm(struct reader *reader)
{
    if (!input_make_seekable(reader->input))
        return false;
    while (pnm_next_visible(reader->input) == 'P') {
        int kind = input_next_byte(reader->input);
        if (kind == EOF)
            return input_fail_truncated(reader->input);
        if (kind < '1' || kind > '7')
            break;
        struct raster raster = {.kind = (char)kind, .maxval = 1};
        if (!add_page(reader, &raster))
            return false;
        if (is_plain(&raster))
            break;
    }
    return true;
}

static const struct raster *current_raster(const struct reader *reader)
{
    const struct bytes *rasters = reader->state;
    return (const struct raster *)rasters->data + reader->page;
}

static bool start_page(struct reader *reader)
{
    return input_seek(reader->input, current_raster(reader)->offset);
}

static bool read_plain_bits(struct reader *reader, uint8_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int digit = pnm_next_visible(reader->input);
        if (digit == EOF)
            return input_fail_truncated(reader->input);
        if (digit != '0' && digit != '1')
            return reader_fail(reader, "corrupt PNM: a pixel is neither 0 nor 1");
        samples[i] = digit == '1';
    }
    return true;
}

static bool read_plain_numbers(struct reader *reader, uint8_t *samples, size_t count, unsigned size)
{
    uint64_t maxval = current_raster(reader)->maxval;
    for (size_t i = 0; i < count; i++) {
        struct pnm_word word;
        uint64_t number;
        if (!pnm_read_word(reader, &word))
            return false;
        if (!parse_whole(word.text, 0, maxval, &number))
            return reader_fail(reader, "corrupt PNM: '%s' is not a sample from 0 to %" PRIu64,
                               word.text, maxval);
        if (word.ends_file && i + 1 == count && number > 0 && 10 * number <= maxval)
            return reader_fail(reader, "truncated: the last number may lack digits, as no line "
                                       "break follows it");
        number_store(samples + i * size, number, size, IS_BIG_ENDIAN);
    }
    return true;
}

static bool read_raw_bits(struct reader *reader, struct block block, size_t width)
{
    for (uint8_t *row = block.samples; row < block.samples + block.rows * width; row += width) {
        if (!input_read(reader->input, row, divide_up(width, 8)))
            return false;
        for (size_t x = width; x-- > 0;)
            row[x] = row[x / 8] >> (7 - x % 8) & 1;
    }
    return true;
}

static bool read_raw_numbers(struct reader *reader, uint8_t *samples, size_t count, unsigned size)
{
    if (!input_read(reader->input, samples, count * size))
        return false;
    uint64_t white = reader_page(reader, reader->page)->white;
    unsigned largest = 0;
    for (size_t i = 0; white && i < count; i++) {
        unsigned sample = size == 1 ? samples[i] : samples[2 * i] << 8 | samples[2 * i + 1];
        largest = sample > largest ? sample : largest;
    }
    if (!IS_BIG_ENDIAN)
        swap_byte_order(samples, count, size);
    return largest <= white ||
           reader_fail(reader, "corrupt PNM: the sample %u is above the maxval, %" PRIu64, largest,
                       white);
}

static bool read_pnm(struct reader *reader, struct block block)
{
    const struct raster *raster = current_raster(reader);
    const struct image *image = reader_page(reader, reader->page);
    size_t count = block.rows * image->width * image->channels;
    unsigned size = (unsigned)sparsehist_type_size(image->type);
    if (is_bitmap(raster))
        return is_plain(raster) ? read_plain_bits(reader, block.samples, count)
                                : read_raw_bits(reader, block, image->width);
    return (is_plain(raster) ? read_plain_numbers : read_raw_numbers)(reader, block.samples, count,
                                                                      size);
}

static void close_pnm(struct reader *reader)
{
    bytes_free(reader->state);
}

const struct decoder pnm_decoder = {
    .state_size = sizeof(struct bytes), /* of struct raster */

    .open = open_pnm,
    .start_page = start_page,
    .read = read_pnm,
    .close = close_pnm,
};
