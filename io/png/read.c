/* libpng reads the header, and the samples that stream.c does not. Palettes and transparent colours
 * are expanded here, because libpng would scale shallow grey to 8 bits and let a bad index pass as
 * black. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "chunks.h"
#include "io/util/palette.h"

/* An interlaced PNG's last row is spread over the whole file. Its seven passes wait in a scratch
 * file, so that rows can be put together in order without the image in memory. */
struct adam7 {
    uint32_t width;
    uint32_t height;
    size_t pixel_bytes;
    uint8_t *pass_row; /* with room for a whole row */
    uint64_t starts[PNG_INTERLACE_ADAM7_PASSES];
    struct scratch passes;
};

/* Reads all rows from `png`, which may leave by longjmp(). */
static bool adam7_load(struct adam7 *adam7, png_structp png)
{
    uint64_t offset = 0;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        adam7->starts[pass] = offset;
        size_t size = PNG_PASS_COLS(adam7->width, pass) * adam7->pixel_bytes;
        for (uint32_t y = 0; size > 0 && y < PNG_PASS_ROWS(adam7->height, pass); y++) {
            png_read_row(png, adam7->pass_row, NULL);
            if (!scratch_write(&adam7->passes, offset, adam7->pass_row, size))
                return false;
            offset += size;
        }
    }
    return true;
}

static bool adam7_read_row(struct adam7 *adam7, uint32_t y, uint8_t *row)
{
    size_t pixel_bytes = adam7->pixel_bytes;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        size_t columns = PNG_ROW_IN_INTERLACE_PASS(y, pass) ? PNG_PASS_COLS(adam7->width, pass) : 0;
        size_t size = columns * pixel_bytes;
        uint64_t offset = adam7->starts[pass] + (y >> PNG_PASS_ROW_SHIFT(pass)) * size;
        if (!scratch_read(&adam7->passes, offset, adam7->pass_row, size))
            return false;
        for (size_t x = 0; x < columns; x++)
            memcpy(row + PNG_COL_FROM_PASS_COL(x, pass) * pixel_bytes,
                   adam7->pass_row + x * pixel_bytes, pixel_bytes);
    }
    return true;
}

enum {
    DEFLATE_BEST_RATIO = 1032
};

struct png_reading {
    png_structp png;
    png_infop info;
    uint8_t chunk_head[8];     /* the latest: a length and a name */
    struct png_stream *stream; /* NULL if libpng reads the samples */
    bool chunk_is_damaged;     /* the one being read */
    uint8_t *stored_row;       /* for a palette's indices, or a pass's pixels */
    struct adam7 adam7;
    struct palette palette; /* of size 0 if there is none */
    uint8_t entries[PNG_MAX_PALETTE_LENGTH][4];
    bool has_transparent_color;
    uint16_t transparent_color[3];
    uint64_t frames;     /* of an animation */
    bool still_is_frame; /* the first; otherwise it is only for readers that do not animate */
};

static void on_error(png_structp png, png_const_charp message)
{
    struct reader *reader = png_get_error_ptr(png);
    if (strstr(message, "memory"))
        reader_fail_memory(reader);
    else
        reader_fail(reader, "corrupt PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng merely warns of some damage to the pixels, such as a wrong Adler-32. */
static void on_warning(png_structp png, png_const_charp message)
{
    bool is_surplus = strstr(message, "Extra compressed data") ||
                      strstr(message, "Too much image data") || strstr(message, "Too many IDATs");
    bool harms_pixels = strncmp(message, "IDAT: ", 6) == 0 && !is_surplus;
    if (harms_pixels || strcmp(message, "tRNS: CRC error") == 0)
        on_error(png, message);
    struct reader *reader = png_get_error_ptr(png);
    struct png_reading *state = reader->state;
    state->chunk_is_damaged |= strstr(message, "CRC error") != NULL;
    if (strstr(message, "too large") || strstr(message, "exceeds memory"))
        add_warning(reader->input->failure, reader->input->name, "a chunk was left out: %s",
                    message);
}

/* Returns 1 if the chunk is dealt with, and 0 to let libpng refuse one that no reader may skip. */
static int on_chunk(png_structp png, png_unknown_chunkp chunk)
{
    struct reader *reader = png_get_error_ptr(png);
    struct png_reading *state = reader->state;
    /* A profile has a checksum of its own. */
    bool is_valid = !state->chunk_is_damaged || memcmp(chunk->name, "iCCP", 4) == 0;
    if (is_valid && !reader->is_rereading)
        png_take_chunk(reader, chunk->name, chunk->data, chunk->size);
    if (memcmp(chunk->name, "acTL", 4) == 0 && chunk->size >= 4)
        state->frames = number_load(chunk->data, 4, true);
    state->still_is_frame |= memcmp(chunk->name, "fcTL", 4) == 0;
    state->chunk_is_damaged = false;
    return chunk->name[0] >= 'a';
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (!input_read(png_get_io_ptr(png), bytes, size))
        png_longjmp(png, 1);
    struct png_reading *state = ((struct reader *)png_get_error_ptr(png))->state;
    if (png_get_io_state(png) & PNG_IO_CHUNK_HDR && size == sizeof state->chunk_head)
        memcpy(state->chunk_head, bytes, size);
}

static void load_palette(struct png_reading *state)
{
    png_colorp colors = NULL;
    png_bytep alphas = NULL;
    int size = 0;
    int alpha_count = 0;
    if (!png_get_PLTE(state->png, state->info, &colors, &size) || size == 0)
        png_error(state->png, "no palette");
    png_get_tRNS(state->png, state->info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < size; i++) {
        uint8_t *entry = state->entries[i];
        entry[0] = colors[i].red;
        entry[1] = colors[i].green;
        entry[2] = colors[i].blue;
        entry[3] = i < alpha_count ? alphas[i] : UINT8_MAX;
    }
    state->palette =
        (struct palette){state->entries, (uint32_t)size, 1, .has_alpha = alpha_count > 0};
}

static void load_transparent_color(struct png_reading *state, struct image *image)
{
    png_color_16p color = NULL;
    if (!png_get_tRNS(state->png, state->info, NULL, NULL, &color))
        return;
    /* Decoders are to ignore the bits above the image's depth. */
    uint16_t used = (uint16_t)((1U << png_get_bit_depth(state->png, state->info)) - 1);
    state->has_transparent_color = true;
    state->transparent_color[0] = (image->channels == 1 ? color->gray : color->red) & used;
    state->transparent_color[1] = color->green & used;
    state->transparent_color[2] = color->blue & used;
    image->has_alpha = true;
    image->channels++;
}

static void describe(struct png_reading *state, bool keeps_indices, struct image *image)
{
    int depth = png_get_bit_depth(state->png, state->info);
    int color_type = png_get_color_type(state->png, state->info);
    *image = (struct image){
        .type = depth == 16 ? SPARSEHIST_U16 : SPARSEHIST_U8,
        .width = png_get_image_width(state->png, state->info),
        .height = png_get_image_height(state->png, state->info),
        .channels = png_get_channels(state->png, state->info),
        .has_alpha = color_type & PNG_COLOR_MASK_ALPHA,
        .white = depth < 8 ? (1U << depth) - 1 : 0,
    };
    if (color_type == PNG_COLOR_TYPE_PALETTE) {
        load_palette(state);
        palette_describe(&state->palette, keeps_indices, image);
    } else if (!image->has_alpha) {
        load_transparent_color(state, image);
    }
}

static bool open_png(struct reader *reader)
{
    struct png_reading *state = reader->state;
    struct input *input = reader->input;
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning);
    state->info = png_create_info_struct(state->png);
    if (!state->info)
        return fail_memory(input->failure, input->name);
    if (setjmp(png_jmpbuf(state->png)))
        return false;

    png_set_read_fn(state->png, input, read_bytes);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(state->png, PNG_MAX_CHUNK);
    /* Every chunk that the pixels do not need goes to on_chunk(). */
    png_set_keep_unknown_chunks(state->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_read_user_chunk_fn(state->png, NULL, on_chunk);
    png_read_info(state->png, state->info);
    if (state->frames > state->still_is_frame && reader->options.last_page != 1)
        return fail_because(input->failure, CAUSE_ANIMATION, input->name,
                            "the frames of an animated PNG are not supported");
    struct image image;
    describe(state, reader->options.keeps_indices, &image);

    reader->working_bytes = 4 * image_row_bytes(&image);
    uint64_t stored_row = png_get_rowbytes(state->png, state->info);
    return input_expect(input, saturating_product(stored_row, image.height) / DEFLATE_BEST_RATIO) &&
           reader_add_page(reader, &image);
}

static bool start_pixels(struct reader *reader)
{
    struct png_reading *state = reader->state;
    const struct image *image = reader_page(reader, 0);
    int depth = png_get_bit_depth(state->png, state->info);
    bool is_interlaced = png_get_interlace_type(state->png, state->info) != PNG_INTERLACE_NONE;
    if (depth >= 8 && !is_interlaced) {
        size_t size = png_get_rowbytes(state->png, state->info);
        state->stream = png_stream_new(
            reader, (struct png_shape){size, size / image->width, image->height, depth == 16},
            (uint32_t)number_load(state->chunk_head, 4, true));
        state->stored_row = malloc(size);
        return state->stream && (state->stored_row || reader_fail_memory(reader));
    }
    png_set_packing(state->png);
    if (!IS_BIG_ENDIAN)
        png_set_swap(state->png);
    png_read_update_info(state->png, state->info);
    size_t row_bytes = png_get_rowbytes(state->png, state->info);
    state->stored_row = malloc(2 * row_bytes);
    if (!state->stored_row)
        return reader_fail_memory(reader);
    if (!is_interlaced)
        return true;
    state->adam7 =
        (struct adam7){(uint32_t)image->width, (uint32_t)image->height, row_bytes / image->width,
                       .pass_row = state->stored_row + row_bytes};
    return scratch_open(&state->adam7.passes, row_bytes * image->height, reader->input->name,
                        reader->input->failure) &&
           adam7_load(&state->adam7, state->png);
}

/* In place, from the end of the row. */
static void expand_transparent_color(const struct png_reading *state, const struct image *image,
                                     uint8_t *row)
{
    size_t sample_size = sparsehist_type_size(image->type);
    size_t color_size = image_color_channels(image) * sample_size;
    const uint16_t *color = state->transparent_color;
    uint8_t narrow_color[3] = {(uint8_t)color[0], (uint8_t)color[1], (uint8_t)color[2]};
    const void *transparent = sample_size == 1 ? (const void *)narrow_color : color;
    int opaque = image->white ? (int)image->white : UINT8_MAX;

    for (size_t x = image->width; x-- > 0;) {
        uint8_t *pixel =
            memmove(row + x * (color_size + sample_size), row + x * color_size, color_size);
        bool is_transparent = memcmp(pixel, transparent, color_size) == 0;
        memset(pixel + color_size, is_transparent ? 0 : opaque, sample_size);
    }
}

static bool decode_row(struct png_reading *state, const struct image *image, uint32_t y,
                       uint8_t *row)
{
    uint8_t *stored = state->palette.size > 0 ? state->stored_row : row;
    if (state->stream && state->palette.size > 0)
        memcpy(stored, row, image->width);
    else if (!state->stream && !state->adam7.passes.stream)
        png_read_row(state->png, stored, NULL);
    else if (!state->stream && !adam7_read_row(&state->adam7, y, stored))
        return false;
    if (state->palette.size > 0 && !palette_expand(&state->palette, image, stored, row))
        png_error(state->png, "a pixel's index is beyond the palette");
    if (state->has_transparent_color)
        expand_transparent_color(state, image, row);
    return true;
}

static bool decode_block(struct reader *reader, struct block block)
{
    struct png_reading *state = reader->state;
    const struct image *image = reader_page(reader, 0);
    if (reader->rows_read == 0 && !start_pixels(reader))
        return false;
    /* The stream puts each stored row at the start of its place. */
    if (state->stream &&
        !png_stream_read(state->stream, block.samples, image_row_bytes(image), block.rows))
        return false;
    for (size_t y = 0; y < block.rows; y++) {
        if (!decode_row(state, image, (uint32_t)(reader->rows_read + y),
                        block.samples + y * image_row_bytes(image)))
            return false;
    }
    return reader->rows_read + block.rows < image->height || png_read_ending(reader);
}

static bool read_png(struct reader *reader, struct block block)
{
    struct png_reading *state = reader->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    return decode_block(reader, block);
}

static void close_png(struct reader *reader)
{
    struct png_reading *state = reader->state;
    png_destroy_read_struct(&state->png, &state->info, NULL);
    png_stream_free(state->stream);
    scratch_close(&state->adam7.passes);
    free(state->stored_row);
}

const struct decoder png_decoder = {
    .state_size = sizeof(struct png_reading),

    .open = open_png,
    .read = read_png,
    .close = close_png,
};
