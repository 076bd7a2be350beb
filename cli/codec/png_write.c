#include <png.h>
#include <zlib.h>

#include "png_chunks.h"

enum {
    CHUNK_BYTES = 1 << 16
};

struct png_writing {
    png_structp png;
    png_infop info;
    struct metadata chunks;
};

static void on_error(png_structp png, png_const_charp message)
{
    struct output *output = png_get_error_ptr(png);
    fail(output->failure, output->name, "cannot write PNG: %s", message);
    png_longjmp(png, 1);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (!output_write(png_get_io_ptr(png), bytes, size))
        png_longjmp(png, 1);
}

static void skip_flush(png_structp png)
{
    (void)png;
}

static bool accepts(const struct writer *writer, const struct image *image)
{
    if (!writer_expect_size(writer, image, PNG_UINT_31_MAX) || !writer_expect_one_page(writer))
        return false;
    if (image->model == MODEL_CMYK)
        return writer_refuse(writer, "CMYK; write TIFF or JPEG");
    uint32_t colors = image_color_channels(image);
    if (!image->has_alpha && (colors == 2 || colors == 4))
        return writer_refuse(writer, "%u channels without alpha; use --alpha last or write TIFF",
                             colors);
    if (colors != 1 && colors != 3)
        return writer_refuse(writer, "%u colour channels; write TIFF", colors);
    if (image->type != SPARSEHIST_U8 && image->type != SPARSEHIST_U16)
        return writer_refuse(writer, "%s samples; use --depth u8 or --depth u16",
                             sparsehist_type_name(image->type));
    return true;
}

/* On photographs, Paeth and run-length coding come within a few percent of zlib's default level
 * at about three times its speed. Deep grey is different: equalizing scatters its few
 * levels over the range, so they repeat better than their differences do. */
static void choose_compression(png_structp png, const struct image *image)
{
    bool is_deep_gray = image->type == SPARSEHIST_U16 && image_color_channels(image) == 1;
    png_set_filter(png, PNG_FILTER_TYPE_BASE, is_deep_gray ? PNG_FILTER_NONE : PNG_FILTER_PAETH);
    png_set_compression_strategy(png, is_deep_gray ? Z_DEFAULT_STRATEGY : Z_RLE);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_buffer_size(png, CHUNK_BYTES);
}

static void write_header(struct png_writing *state, const struct image *image)
{
    int color_type = (image_color_channels(image) == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                     (image->has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(state->png, state->info, (png_uint_32)image->width, (png_uint_32)image->height,
                 image->type == SPARSEHIST_U16 ? 16 : 8, color_type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(state->png, state->info);
    for (struct extra chunk = {0}; metadata_next_extra(&state->chunks, &chunk);)
        png_write_chunk(state->png, chunk.name, chunk.data, chunk.size);
}

static bool start_page(struct writer *writer)
{
    struct png_writing *state = writer->state;
    state->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, writer->output, on_error, NULL);
    state->info = png_create_info_struct(state->png);
    png_gather_chunks(writer, &state->chunks);
    if (!state->info || metadata_failed(&state->chunks))
        return writer_fail_memory(writer);
    if (setjmp(png_jmpbuf(state->png)))
        return false;

    png_set_write_fn(state->png, writer->output, write_bytes, skip_flush);
    choose_compression(state->png, &writer->image);
    write_header(state, &writer->image);
    if (!IS_BIG_ENDIAN)
        png_set_swap(state->png);
    return true;
}

static bool write_png(struct writer *writer, struct strip strip)
{
    struct png_writing *state = writer->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    size_t row_bytes = image_row_bytes(&writer->image);
    for (size_t y = 0; y < strip.rows; y++)
        png_write_row(state->png, strip.samples + y * row_bytes);
    return true;
}

static bool finish_png(struct writer *writer)
{
    struct png_writing *state = writer->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_write_end(state->png, NULL);
    return true;
}

static void close_png(struct writer *writer)
{
    struct png_writing *state = writer->state;
    png_destroy_write_struct(&state->png, &state->info);
    metadata_free(&state->chunks);
}

const struct encoder png_encoder = {
    .state_size = sizeof(struct png_writing),
    .accepts = accepts,
    .start_page = start_page,
    .write = write_png,
    .finish = finish_png,
    .close = close_png,
};
