/* How one directory of a TIFF file stores its pixels. */
#ifndef IO_TIFF_DIRECTORY_H
#define IO_TIFF_DIRECTORY_H

#include <tiffio.h>

#include "io/input.h"
#include "io/meta/stack.h"
#include "io/reader.h"
#include "io/util/scratch.h"

/* Pixels are stored in chunks: tiles, or strips as wide as the image. A row of chunks is a band. */
struct tiff_layout {
    uint32_t width;
    uint32_t height;
    uint32_t chunk_width;
    uint32_t chunk_height;
    bool is_tiled;
    bool is_planar; /* each sample has chunks of its own */
    uint16_t samples;
    uint16_t bits;
    uint16_t sample_format;
    uint16_t photometric;
    uint16_t compression;
    uint16_t predictor;
};

static inline uint32_t tiff_planes(const struct tiff_layout *layout)
{
    return layout->is_planar ? layout->samples : 1;
}

static inline uint32_t tiff_chunk_samples(const struct tiff_layout *layout)
{
    return layout->is_planar ? 1 : layout->samples;
}

static inline uint64_t tiff_chunk_row_bytes(const struct tiff_layout *layout)
{
    return divide_up((uint64_t)layout->chunk_width * tiff_chunk_samples(layout) * layout->bits, 8);
}

static inline uint64_t tiff_chunk_columns(const struct tiff_layout *layout)
{
    return divide_up(layout->width, layout->chunk_width);
}

/* The number of a chunk in the file's lists. */
static inline uint64_t tiff_chunk_number(const struct tiff_layout *layout, uint32_t plane,
                                         uint64_t band, uint64_t column)
{
    uint64_t bands = divide_up(layout->height, layout->chunk_height);
    return (plane * bands + band) * tiff_chunk_columns(layout) + column;
}

struct tiff_directory {
    uint64_t offset;
    struct plane_place place;
    bool is_numbered; /* as a page of a document */
    uint64_t shift;   /* a plane without a directory is this far beyond the pixels of the first */
    struct tiff_layout layout; /* as libtiff delivers it, so YCbCr is RGB */
    bool needs_conversion;     /* from YCbCr, which only libtiff's RGBA interface does */
    bool is_biased; /* its signed 16-bit samples are stored as unsigned ones, 32,768 higher */
    bool is_cmyk;
    uint16_t extra_samples;
    uint16_t alpha_kind; /* an EXTRASAMPLE */
    uint16_t alpha_sample;
    uint64_t pixels_offset; /* if they are uncompressed and in one piece; otherwise 0 */
    uint64_t pixels_size;
    sparsehist_number nodata;
    bool has_nodata_values; /* GDAL's, which name the one colour that is transparent */
    size_t mask;            /* its place among the file's masks, from 1; 0 if there is none */
};

/* Also checks that the file holds all its chunks. */
bool tiff_directory_read(struct reader *reader, uint64_t offset, struct tiff_directory *directory);

/* Whether its chunks hold rows as they lie in memory, but for the byte order. */
bool tiff_is_plain(const struct tiff_layout *layout);

/* The type that holds its samples. */
sparsehist_type tiff_sample_type(const struct tiff_layout *layout);

/* ---- libtiff, opened on one directory of an input ---- */

/* Must stay in place while it is open. */
struct tiff_handle {
    TIFF *tiff;
    struct input *input;
    /* If not NULL, libtiff's buffer for the strip being read, which already holds it. */
    uint8_t *strip;
    uint64_t strip_size;
    uint64_t next_strip; /* its place in the spool */
    uint64_t position;
    uint64_t shift; /* added to the offsets of pixels */
    bool is_decoding;
    bool hit_end;
    char message[256]; /* the first that matters */
};

/* Set `input` first. Close the handle whatever the result. */
bool tiff_handle_open(struct tiff_handle *handle, uint64_t directory_offset);
void tiff_handle_close(struct tiff_handle *handle);

/* Whether the file has the lowest bit of each byte first. */
bool tiff_handle_reverses_bits(const struct tiff_handle *handle);

/* Fails, with libtiff's reason, unless a call `succeeded` and made up no pixels. */
bool tiff_handle_check(struct tiff_handle *handle, bool succeeded);

/* ---- Between a chunk's samples as they are stored and as they are in memory ---- */

/* Widens `pixels` of a chunk's row to tiff_sample_type(), and puts one every `stride` bytes. */
void tiff_unpack(const struct tiff_layout *layout, const uint8_t *from, size_t pixels, uint8_t *to,
                 size_t stride);

/* Moves one sample of each pixel from the place `from` to `to`; those between close up. */
void move_sample(const struct image *image, struct block block, uint32_t from, uint32_t to);

/* Applies the predictor, and turns the samples round if the file `is_swapped`. `buffer` holds a
 * row. All three are aligned for the samples. */
void tiff_predict_row(const struct tiff_layout *layout, bool is_swapped, const uint8_t *row,
                      uint8_t *buffer, uint8_t *out);

#endif
