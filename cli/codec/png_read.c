/* libpng unpacks the samples as they are stored. Palettes and transparent colours are expanded
 * here, because libpng would scale shallow grey to 8 bits and let a bad index pass as black. */
#include <png.h>
#include <string.h>

#include "codec.h"

enum {
    DEFLATE_BEST_RATIO = 1032
};

struct png_reading {
    png_structp png;
    png_infop info;
    int passes;
    int palette_size; /* 0 without a palette */
    uint8_t palette[PNG_MAX_PALETTE_LENGTH][4];
    bool has_transparent_color;
    uint16_t transparent_color[3];
};

static void on_error(png_structp png, png_const_charp message)
{
    struct input *input = png_get_error_ptr(png);
    if (strstr(message, "memory"))
        fail_memory(input->failure, input->name);
    else
        fail(input->failure, input->name, "corrupt PNG: %s", message);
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
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (!input_read(png_get_io_ptr(png), bytes, size))
        png_longjmp(png, 1);
}

static bool recognizes(const uint8_t *head, size_t size)
{
    return size >= 4 && png_sig_cmp(head, 0, 4) == 0;
}

static void load_palette(struct png_reading *state, struct image *image)
{
    png_colorp colors = NULL;
    png_bytep alphas = NULL;
    int alpha_count = 0;
    if (!png_get_PLTE(state->png, state->info, &colors, &state->palette_size))
        png_error(state->png, "no palette");
    png_get_tRNS(state->png, state->info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < state->palette_size; i++) {
        uint8_t *entry = state->palette[i];
        entry[0] = colors[i].red;
        entry[1] = colors[i].green;
        entry[2] = colors[i].blue;
        entry[3] = i < alpha_count ? alphas[i] : UINT8_MAX;
    }
    image->has_alpha = alpha_count > 0;
    image->channels = image->has_alpha ? 4 : 3;
    image->white = 0;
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

static void describe(struct png_reading *state, struct image *image)
{
    int depth = png_get_bit_depth(state->png, state->info);
    int color_type = png_get_color_type(state->png, state->info);
    *image = (struct image){
        .type = depth == 16 ? SPARSEHIST_U16 : SPARSEHIST_U8,
        .width = png_get_image_width(state->png, state->info),
        .height = png_get_image_height(state->png, state->info),
        .pages = 1,
        .channels = png_get_channels(state->png, state->info),
        .has_alpha = color_type & PNG_COLOR_MASK_ALPHA,
        .white = depth < 8 ? (1U << depth) - 1 : 0,
    };
    if (color_type == PNG_COLOR_TYPE_PALETTE)
        load_palette(state, image);
    else if (!image->has_alpha)
        load_transparent_color(state, image);
}

static bool open_png(struct reader *reader)
{
    struct png_reading *state = reader->state;
    struct input *input = reader->input;
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, input, on_error, on_warning);
    state->info = png_create_info_struct(state->png);
    if (!state->info)
        return fail_memory(input->failure, input->name);
    if (setjmp(png_jmpbuf(state->png)))
        return false;

    png_set_read_fn(state->png, input, read_bytes);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Skips every chunk that the pixels do not need. */
    png_set_keep_unknown_chunks(state->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(state->png, state->info);
    describe(state, &reader->image);

    if (png_get_interlace_type(state->png, state->info) != PNG_INTERLACE_NONE)
        reader->row_multiple = reader->image.height;
    reader->working_bytes = 2 * image_row_bytes(&reader->image);
    uint64_t stored_row = png_get_rowbytes(state->png, state->info);
    return input_expect(input,
                        saturating_product(stored_row, reader->image.height) / DEFLATE_BEST_RATIO);
}

static void start_pixels(struct png_reading *state)
{
    png_set_packing(state->png);
    if (IS_LITTLE_ENDIAN)
        png_set_swap(state->png);
    state->passes = png_set_interlace_handling(state->png);
    png_read_update_info(state->png, state->info);
}

/* Both expansions work in place, from the end of the row. */
static void expand_palette(const struct png_reading *state, const struct image *image, uint8_t *row)
{
    for (size_t x = image->width; x-- > 0;) {
        uint8_t index = row[x];
        if (index >= state->palette_size)
            png_error(state->png, "a pixel's index is beyond the palette");
        if (image->has_alpha)
            memcpy(row + 4 * x, state->palette[index], 4);
        else
            memcpy(row + 3 * x, state->palette[index], 3);
    }
}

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

static void decode_strip(struct reader *reader, uint8_t *strip, uint64_t rows)
{
    struct png_reading *state = reader->state;
    size_t row_bytes = image_row_bytes(&reader->image);
    for (int pass = 0; pass < state->passes; pass++) {
        for (size_t y = 0; y < rows; y++)
            png_read_row(state->png, strip + y * row_bytes, NULL);
    }
    for (size_t y = 0; y < rows; y++) {
        if (state->palette_size > 0)
            expand_palette(state, &reader->image, strip + y * row_bytes);
        else if (state->has_transparent_color)
            expand_transparent_color(state, &reader->image, strip + y * row_bytes);
    }
}

static bool read_png(struct reader *reader, uint8_t *strip, uint64_t rows)
{
    struct png_reading *state = reader->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    if (reader->rows_read == 0)
        start_pixels(state);
    decode_strip(reader, strip, rows);
    if (reader->rows_read + rows == reader->image.height)
        png_read_end(state->png, NULL);
    return true;
}

static void close_png(struct reader *reader)
{
    struct png_reading *state = reader->state;
    png_destroy_read_struct(&state->png, &state->info, NULL);
}

const struct decoder png_decoder = {
    .state_size = sizeof(struct png_reading),
    .recognizes = recognizes,
    .open = open_png,
    .read = read_png,
    .close = close_png,
};
