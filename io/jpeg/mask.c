#include "mask.h"

enum {
    SIZE_BYTES = 4
};

bool jpeg_may_be_mask(const uint8_t start[2])
{
    return (start[0] & 0x8f) == Z_DEFLATED && number_load(start, 2, true) % 31 == 0;
}

uint64_t jpeg_find_mask(struct input *input)
{
    uint8_t bytes[SIZE_BYTES];
    if (!input->is_seekable || input->size < SIZE_BYTES ||
        !input_peek(input, input->size - SIZE_BYTES, bytes, SIZE_BYTES))
        return 0;
    uint64_t start = number_load(bytes, SIZE_BYTES, false);
    /* GDAL takes none that is larger than its image. */
    bool is_found = start >= input->size / 2 && start + 2 + SIZE_BYTES < input->size &&
                    INPUT_HAS(input, start - 2, "\xff\xd9") && input_peek(input, start, bytes, 2) &&
                    jpeg_may_be_mask(bytes);
    return is_found ? start : 0;
}

static bool bit_at(const struct jpeg_mask *mask, size_t bit, bool is_high_bit_first)
{
    return mask->bits[bit / 8] >> (is_high_bit_first ? 7 - bit % 8 : bit % 8) & 1;
}

/* Nothing says which order a file has. GDAL takes the unusual one where that makes the first two
 * rows alike, with a single edge that the usual order could not also give. */
static bool has_high_bit_first(const struct jpeg_mask *mask, size_t width)
{
    if (width <= 8 || mask->bit_count < 2 * width)
        return false;
    size_t edges = 0;
    for (size_t x = 0; x < width; x++) {
        bool is_edge = x > 0 && bit_at(mask, x, true) != bit_at(mask, x - 1, true);
        if (bit_at(mask, x, true) != bit_at(mask, width + x, true) ||
            (is_edge && x % 8 == 0 && width % 8 == 0))
            return false;
        edges += is_edge;
    }
    return edges == 1;
}

/* Gives no bits once the stream has ended. */
static bool inflate_more(struct jpeg_mask *mask, struct reader *reader)
{
    z_stream *zlib = &mask->zlib;
    zlib->next_out = mask->bits;
    zlib->avail_out = sizeof mask->bits;
    int status = Z_OK;
    while (status == Z_OK && zlib->avail_out > 0) {
        if (zlib->avail_in == 0) {
            zlib->next_in = mask->packed;
            zlib->avail_in = (uInt)min_u64(sizeof mask->packed,
                                           reader->input->size - SIZE_BYTES - mask->position);
            if (!input_read_at(reader->input, mask->position, mask->packed, zlib->avail_in))
                return false;
            mask->position += zlib->avail_in;
        }
        status = inflate(zlib, Z_NO_FLUSH);
    }
    mask->bit = 0;
    mask->bit_count = 8 * (sizeof mask->bits - zlib->avail_out);
    if (status == Z_MEM_ERROR)
        return reader_fail_memory(reader);
    return status == Z_OK || status == Z_STREAM_END ||
           reader_fail(reader, "corrupt JPEG: the mask after its pixels is damaged");
}

bool jpeg_read_mask(struct jpeg_mask *mask, struct reader *reader, struct block block)
{
    const struct image *image = reader_page(reader, 0);
    if (mask->position == 0) {
        if (inflateInit(&mask->zlib) != Z_OK)
            return reader_fail_memory(reader);
        mask->position = reader->metadata.trailer.mask_start;
        if (!inflate_more(mask, reader))
            return false;
        mask->is_high_bit_first = image->height > 1 && has_high_bit_first(mask, image->width);
    }
    for (size_t i = 0; i < block.rows * image->width; i++) {
        if (mask->bit == mask->bit_count && !inflate_more(mask, reader))
            return false;
        if (mask->bit_count == 0)
            return reader_fail(reader, "corrupt JPEG: the mask after its pixels is too short");
        block.mask[i] = bit_at(mask, mask->bit++, mask->is_high_bit_first);
    }
    /* The checksum follows under a byte of padding for each row, which takes two more turns at
     * most. */
    for (int turn = 0; turn < 2 && reader->rows_read + block.rows == image->height; turn++) {
        if (!inflate_more(mask, reader))
            return false;
    }
    return true;
}

void jpeg_close_mask(struct jpeg_mask *mask)
{
    if (mask->position > 0)
        inflateEnd(&mask->zlib);
}
