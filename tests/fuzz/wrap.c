#include "wrap.h"

#include <string.h>
#include <tiff.h>
#include <zlib.h>

#include "io/meta/tags.h"

enum {
    NAME_SIZE = 4,
    TIFF_PAGES = 6,
};

void mend_png(struct bytes *file)
{
    uint8_t *bytes = file->data;
    for (size_t start = 8; start + 12 <= file->size && memcmp(bytes, "\x89PNG", 4) == 0;) {
        uint64_t length = number_load(bytes + start, 4, true);
        if (length > file->size - start - 12)
            return;
        number_store(bytes + start + 8 + length, crc32_z(0, bytes + start + 4, 4 + length), 4,
                     true);
        start += 12 + length;
    }
}

static void add_chunk(struct bytes *file, const void *name_and_body, size_t size)
{
    bytes_add_number(file, size - NAME_SIZE, 4, true);
    bytes_add(file, name_and_body, size);
    bytes_extend(file, 4);
}

static void write_png(struct bytes *file, const struct bytes *block)
{
    static const char one_grey_pixel[] = "IHDR\0\0\0\1\0\0\0\1\10\0\0\0\0";
    static const char black[] = "IDAT\x78\x9c\x63\x60\0\0\0\2\0\1";
    bytes_add(file, "\x89PNG\r\n\x1a\n", 8);
    add_chunk(file, one_grey_pixel, sizeof one_grey_pixel - 1);
    add_chunk(file, block->data, block->size);
    add_chunk(file, black, sizeof black - 1);
    add_chunk(file, "IEND", NAME_SIZE);
    mend_png(file);
}

static void add_entry(struct bytes *file, uint64_t tag, uint64_t type, uint64_t count,
                      uint64_t value)
{
    bytes_add_number(file, tag, 2, false);
    bytes_add_number(file, type, 2, false);
    bytes_add_number(file, count, 4, false);
    bytes_add_number(file, value, 4, false);
}

/* Several pages, so that a description can make a stack of them. Their pixels are the header. */
static void write_tiff(struct bytes *file, const struct bytes *block)
{
    static const uint16_t tags[][2] = {
        {TIFFTAG_IMAGEWIDTH, 2},  {TIFFTAG_IMAGELENGTH, 2},  {TIFFTAG_BITSPERSAMPLE, 8},
        {TIFFTAG_PHOTOMETRIC, 1}, {TIFFTAG_STRIPOFFSETS, 4}, {TIFFTAG_STRIPBYTECOUNTS, 4},
    };
    const size_t count = sizeof tags / sizeof *tags;
    size_t size = block->size - NAME_SIZE;
    bytes_add(file, "II*\0", 4);
    bytes_add_number(file, 8 + size, 4, false);
    bytes_add(file, block->data + NAME_SIZE, size);
    for (int page = 0; page < TIFF_PAGES; page++) {
        bytes_add_number(file, count + (page == 0), 2, false);
        for (size_t i = 0; i < count; i++)
            add_entry(file, tags[i][0], TYPE_LONG, 1, tags[i][1]);
        if (page == 0)
            add_entry(file, number_load(block->data + 2, 2, true), block->data[1], size, 8);
        bytes_add_number(file, page + 1 < TIFF_PAGES ? file->size + 4 : 0, 4, false);
    }
}

struct bytes wrap_metadata(const struct bytes *block)
{
    struct bytes file = {0};
    if (block->size >= NAME_SIZE)
        (block->data[0] ? write_png : write_tiff)(&file, block);
    return file;
}
