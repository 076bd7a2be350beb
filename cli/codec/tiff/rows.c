#include "rows.h"

#include <stdlib.h>
#include <string.h>

#include "checksum.h"
#include "sample.h"
#include "unpack.h"

/* Strips that would take more are decoded a row at a time, which is slower. */
enum {
    LARGEST_BANDS = 16 << 20
};

static uint64_t chunks_in_band(const struct tiff_layout *layout)
{
    return tiff_planes(layout) * tiff_chunks_across(layout);
}

static uint64_t band_bytes(const struct tiff_layout *layout)
{
    return saturating_product(
        saturating_product(tiff_chunk_row_bytes(layout), layout->chunk_height),
        chunks_in_band(layout));
}

static bool reads_by_scanline(const struct tiff_directory *directory, uint64_t siblings)
{
    const struct tiff_layout *layout = &directory->layout;
    return !layout->is_tiled && !directory->needs_conversion && directory->shift == 0 &&
           layout->chunk_height > 1 && layout->compression != COMPRESSION_JBIG &&
           band_bytes(layout) > LARGEST_BANDS / siblings;
}

/* Uncompressed rows are read from the file, and need no decoder of their own for each plane. */
static bool decodes_from_map(const struct tiff_rows *rows)
{
    return rows->by_scanline && rows->layout.compression != COMPRESSION_NONE;
}

static struct tiff_layout layout_of_band(const struct tiff_directory *directory, uint64_t siblings)
{
    struct tiff_layout layout = directory->layout;
    if (reads_by_scanline(directory, siblings))
        layout.chunk_height = 1;
    if (directory->needs_conversion) {
        layout.chunk_width = layout.width;
        layout.chunk_height = (uint32_t)least(layout.chunk_height, layout.height);
        layout.is_planar = false;
    }
    return layout;
}

uint64_t tiff_rows_memory(const struct tiff_directory *directory, uint64_t siblings)
{
    struct tiff_layout layout = layout_of_band(directory, siblings);
    /* Conversion goes through four bytes a pixel, and libtiff holds the stored chunk too. */
    return saturating_product(band_bytes(&layout), directory->needs_conversion ? 3 : 1);
}

static bool open_handle(struct tiff_rows *rows, struct tiff_handle *handle, struct input *input)
{
    const struct tiff_directory *directory = rows->directory;
    *handle =
        (struct tiff_handle){.input = input, .map = decodes_from_map(rows) ? rows->map : NULL};
    if (!tiff_handle_open(handle, directory->offset))
        return false;
    if (directory->layout.compression == COMPRESSION_JPEG && !directory->needs_conversion &&
        directory->layout.photometric == PHOTOMETRIC_RGB)
        TIFFSetField(handle->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    handle->shift = directory->shift;
    handle->is_decoding = true;
    /* TIFFReadScanline() takes no size, so the buffer's must be libtiff's. */
    return tiff_handle_check(handle, !rows->by_scanline ||
                                         TIFFScanlineSize64(handle->tiff) == rows->chunk_bytes);
}

bool tiff_rows_open(struct tiff_rows *rows, struct input *input, struct file_map *map,
                    const struct tiff_directory *directory, uint64_t siblings)
{
    *rows = (struct tiff_rows){directory, layout_of_band(directory, siblings),
                               reads_by_scanline(directory, siblings), .map = map};
    const struct tiff_layout *layout = &rows->layout;
    uint32_t handle_count = decodes_from_map(rows) ? tiff_planes(layout) : 1;
    rows->chunk_bytes = tiff_chunk_row_bytes(layout) * layout->chunk_height;
    rows->handles = calloc(handle_count, sizeof *rows->handles);
    rows->band =
        malloc(band_bytes(layout) + (directory->needs_conversion ? band_bytes(layout) / 3 : 0));
    rows->is_absent = calloc(chunks_in_band(layout), sizeof *rows->is_absent);
    if (!rows->handles || !rows->band || !rows->is_absent)
        return fail_memory(input->failure, input->name);
    if (decodes_from_map(rows) && !map->bytes &&
        !file_map_open(map, input->stream, input->size, input->name, input->failure))
        return false;
    while (rows->handle_count < handle_count) {
        if (!open_handle(rows, &rows->handles[rows->handle_count++], input))
            return false;
    }
    return true;
}

static bool convert_band(struct tiff_rows *rows, uint32_t height)
{
    struct tiff_handle *handle = rows->handles;
    TIFFRGBAImage image;
    char reason[1024] = "";
    if (!TIFFRGBAImageBegin(&image, handle->tiff, 1, reason))
        return fail(handle->input->failure, handle->input->name, "cannot read this TIFF: %s",
                    reason);
    image.req_orientation = image.orientation; /* so that it turns nothing over */
    image.row_offset = (int)rows->next_row;
    uint32_t *pixels = (uint32_t *)rows->band;
    bool is_read = TIFFRGBAImageGet(&image, pixels, rows->layout.width, height);
    TIFFRGBAImageEnd(&image);
    for (size_t i = 0; is_read && i < (size_t)rows->layout.width * height; i++) {
        const uint8_t rgb[3] = {TIFFGetR(pixels[i]), TIFFGetG(pixels[i]), TIFFGetB(pixels[i])};
        memcpy(rows->band + 3 * i, rgb, sizeof rgb);
    }
    return tiff_handle_check(handle, is_read);
}

static bool read_plain_row(struct tiff_rows *rows, uint32_t strip, uint8_t *row)
{
    const struct tiff_layout *stored = &rows->directory->layout;
    TIFF *tiff = rows->handles->tiff;
    size_t size = rows->chunk_bytes;
    uint64_t offset =
        TIFFGetStrileOffset(tiff, strip) + rows->next_row % stored->chunk_height * size;
    if (!input_read_at(rows->handles->input, offset, row, size))
        return false;
    if (tiff_handle_reverses_bits(rows->handles))
        TIFFReverseBits(row, (tmsize_t)size);
    if (TIFFIsByteSwapped(tiff) && stored->bits % 8 == 0)
        swap_byte_order(row, size / (stored->bits / 8), stored->bits / 8);
    return true;
}

static bool decode_chunk(struct tiff_rows *rows, uint32_t plane, uint64_t column, uint32_t height)
{
    const struct tiff_layout *stored = &rows->directory->layout;
    struct tiff_handle *handle = &rows->handles[decodes_from_map(rows) ? plane : 0];
    TIFF *tiff = handle->tiff;
    uint32_t chunk =
        (uint32_t)tiff_chunk_number(stored, plane, rows->next_row / stored->chunk_height, column);
    size_t place = plane * tiff_chunks_across(stored) + column;
    uint8_t *bytes = rows->band + place * rows->chunk_bytes;
    rows->is_absent[place] =
        TIFFGetStrileOffset(tiff, chunk) == 0 && TIFFGetStrileByteCount(tiff, chunk) == 0;
    if (rows->is_absent[place])
        return true;
    if (rows->by_scanline && !decodes_from_map(rows))
        return read_plain_row(rows, chunk, bytes);
    if (rows->by_scanline) {
        file_map_touch(rows->map, rows->chunk_bytes);
        bool starts_strip = rows->next_row % stored->chunk_height == 0;
        return (!starts_strip || tiff_check_deflate(handle, stored, chunk, NULL, 0)) &&
               tiff_handle_check(
                   handle, TIFFReadScanline(tiff, bytes, rows->next_row, (uint16_t)plane) > 0);
    }
    height = stored->is_tiled ? stored->chunk_height : height;
    tmsize_t size = (tmsize_t)(height * tiff_chunk_row_bytes(stored));
    tmsize_t found =
        (stored->is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, chunk, bytes, size);
    return tiff_handle_check(handle, found == size) &&
           tiff_check_deflate(handle, stored, chunk, bytes, height);
}

static bool decode_band(struct tiff_rows *rows)
{
    const struct tiff_layout *layout = &rows->layout;
    uint32_t height = (uint32_t)least(layout->chunk_height, layout->height - rows->next_row);
    if (rows->directory->needs_conversion)
        return convert_band(rows, height);
    for (uint32_t plane = 0; plane < tiff_planes(layout); plane++) {
        for (uint64_t column = 0; column < tiff_chunks_across(layout); column++) {
            if (!decode_chunk(rows, plane, column, height))
                return false;
        }
    }
    return true;
}

/* As GDAL has it: with nodata, or else with zeros. */
static void fill_absent(const struct tiff_rows *rows, size_t pixels, uint8_t *to, size_t stride)
{
    sparsehist_type type = tiff_sample_type(&rows->layout);
    size_t size = sparsehist_type_size(type);
    uint8_t sample[sizeof(uint64_t)] = {0};
    sample_from_number(type, rows->directory->nodata, sample);
    for (uint32_t s = 0; s < tiff_chunk_samples(&rows->layout); s++)
        copy_strided(sample, 0, to + s * size, stride, pixels, size);
}

bool tiff_rows_read(struct tiff_rows *rows, uint8_t *row, size_t stride)
{
    const struct tiff_layout *layout = &rows->layout;
    uint32_t y = rows->next_row % layout->chunk_height;
    if (y == 0 && !decode_band(rows))
        return false;
    size_t sample_size = sparsehist_type_size(tiff_sample_type(layout));
    const uint8_t *from = rows->band + y * tiff_chunk_row_bytes(layout);
    size_t place = 0;
    for (uint32_t plane = 0; plane < tiff_planes(layout); plane++) {
        for (size_t x = 0; x < layout->width; x += layout->chunk_width, place++) {
            size_t pixels = least(layout->chunk_width, layout->width - x);
            uint8_t *to = row + x * stride + plane * sample_size;
            if (rows->is_absent[place])
                fill_absent(rows, pixels, to, stride);
            else
                tiff_unpack(layout, from + place * rows->chunk_bytes, pixels, to, stride);
        }
    }
    rows->next_row++;
    return true;
}

void tiff_rows_close(struct tiff_rows *rows)
{
    for (uint32_t i = 0; i < rows->handle_count; i++)
        tiff_handle_close(&rows->handles[i]);
    free(rows->handles);
    free(rows->band);
    free(rows->is_absent);
    *rows = (struct tiff_rows){0};
}
