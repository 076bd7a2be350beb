#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "codec.h"

enum {
    DEFAULT_QUALITY = 95
};

struct jpeg_writing {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    struct output *output;
    jmp_buf escape;
    JOCTET buffer[1 << 16];
};

static void on_error(j_common_ptr jpeg)
{
    struct jpeg_writing *state = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    fail(state->output->failure, state->output->name, "cannot write JPEG: %s", message);
    longjmp(state->escape, 1);
}

static void reset_buffer(j_compress_ptr jpeg)
{
    struct jpeg_writing *state = jpeg->client_data;
    state->destination.next_output_byte = state->buffer;
    state->destination.free_in_buffer = sizeof state->buffer;
}

static void write_buffer(struct jpeg_writing *state, size_t size)
{
    if (!output_write(state->output, state->buffer, size))
        longjmp(state->escape, 1);
    reset_buffer(&state->jpeg);
}

static boolean write_full_buffer(j_compress_ptr jpeg)
{
    struct jpeg_writing *state = jpeg->client_data;
    write_buffer(state, sizeof state->buffer);
    return TRUE;
}

static void write_last_buffer(j_compress_ptr jpeg)
{
    struct jpeg_writing *state = jpeg->client_data;
    write_buffer(state, sizeof state->buffer - state->destination.free_in_buffer);
}

static bool accepts(const struct image *image, const char *file, struct failure *failure)
{
    if (!expect_one_picture(image, "JPEG", JPEG_MAX_DIMENSION, file, failure))
        return false;
    if (image->has_alpha)
        return fail(failure, file, "JPEG cannot hold alpha; write PNG or NPY");
    if (image->channels != 1 && image->channels != 3 && !image->is_cmyk)
        return fail(failure, file, "JPEG cannot hold %u channels that are not CMYK; write NPY",
                    image->channels);
    if (image->type != SPARSEHIST_U8)
        return fail(failure, file, "JPEG cannot hold %s samples; use --depth u8",
                    sparsehist_type_name(image->type));
    return true;
}

static void create_compressor(struct jpeg_writing *state)
{
    state->jpeg.client_data = state;
    state->jpeg.err = jpeg_std_error(&state->errors);
    state->errors.error_exit = on_error;
    jpeg_create_compress(&state->jpeg);

    state->destination = (struct jpeg_destination_mgr){
        .init_destination = reset_buffer,
        .empty_output_buffer = write_full_buffer,
        .term_destination = write_last_buffer,
    };
    state->jpeg.dest = &state->destination;
}

/* The input's subsampling if it had any and one interleaved scan can hold it; otherwise none. */
static void choose_sampling(struct jpeg_compress_struct *jpeg, const uint8_t sampling[4][2])
{
    int blocks = 0;
    for (int c = 0; c < jpeg->num_components; c++)
        blocks += sampling[c][0] * sampling[c][1];
    bool follows_input = blocks > 0 && blocks <= C_MAX_BLOCKS_IN_MCU;
    for (int c = 0; c < jpeg->num_components; c++) {
        jpeg->comp_info[c].h_samp_factor = follows_input ? sampling[c][0] : 1;
        jpeg->comp_info[c].v_samp_factor = follows_input ? sampling[c][1] : 1;
    }
}

static void configure(struct jpeg_compress_struct *jpeg, const struct image *image,
                      unsigned quality)
{
    jpeg->image_width = (JDIMENSION)image->width;
    jpeg->image_height = (JDIMENSION)image->height;
    jpeg->input_components = (int)image->channels;
    jpeg->in_color_space = image->is_cmyk         ? JCS_CMYK
                           : image->channels == 3 ? JCS_RGB
                                                  : JCS_GRAYSCALE;
    jpeg_set_defaults(jpeg);
    if (image->is_cmyk) {
        jpeg_set_colorspace(jpeg, image->storage.jpeg.is_ycck ? JCS_YCCK : JCS_CMYK);
        jpeg->write_Adobe_marker = image->storage.jpeg.has_adobe_marker;
    }
    choose_sampling(jpeg, image->storage.jpeg.sampling);
    jpeg_set_quality(jpeg, quality ? (int)quality : DEFAULT_QUALITY, TRUE);
}

static bool open_jpeg(struct writer *writer)
{
    struct jpeg_writing *state = writer->state;
    state->output = writer->output;
    if (setjmp(state->escape))
        return false;
    create_compressor(state);
    configure(&state->jpeg, &writer->image, writer->options.quality);
    jpeg_start_compress(&state->jpeg, TRUE);
    return true;
}

static bool write_jpeg(struct writer *writer, const uint8_t *strip, uint64_t rows)
{
    struct jpeg_writing *state = writer->state;
    if (setjmp(state->escape))
        return false;
    size_t row_bytes = image_row_bytes(&writer->image);
    for (size_t y = 0; y < rows; y++) {
        JSAMPROW row = (JSAMPROW)(strip + y * row_bytes);
        jpeg_write_scanlines(&state->jpeg, &row, 1);
    }
    return true;
}

static bool finish_jpeg(struct writer *writer)
{
    struct jpeg_writing *state = writer->state;
    if (setjmp(state->escape))
        return false;
    jpeg_finish_compress(&state->jpeg);
    return true;
}

static void close_jpeg(struct writer *writer)
{
    struct jpeg_writing *state = writer->state;
    jpeg_destroy_compress(&state->jpeg);
}

const struct encoder jpeg_encoder = {
    .state_size = sizeof(struct jpeg_writing),
    .accepts = accepts,
    .open = open_jpeg,
    .write = write_jpeg,
    .finish = finish_jpeg,
    .close = close_jpeg,
};
