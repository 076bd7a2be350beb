#include <setjmp.h>

#include "jpeg_markers.h"

enum {
    DEFAULT_QUALITY = 95
};

struct jpeg_writing {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    struct output *output;
    struct bytes segment;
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

static bool accepts(const struct writer *writer, const struct image *image)
{
    if (!writer_expect_size(writer, image, JPEG_MAX_DIMENSION) || !writer_expect_one_page(writer))
        return false;
    if (image->has_alpha)
        return writer_refuse(writer, "alpha; write PNG or TIFF");
    if (image->channels != 1 && image->channels != (image->model == MODEL_CMYK ? 4 : 3))
        return writer_refuse(writer, "%u channels that are not CMYK; write TIFF", image->channels);
    if (image->type != SPARSEHIST_U8)
        return writer_refuse(writer, "%s samples; use --depth u8",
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

/* Wherever the input was quantized more finely, so is the output. */
static void keep_finer_steps(struct jpeg_compress_struct *jpeg, const uint16_t input[2][DCTSIZE2])
{
    for (size_t table = 0; table < 2; table++) {
        UINT16 *steps = jpeg->quant_tbl_ptrs[table]->quantval;
        for (size_t i = 0; i < DCTSIZE2; i++)
            steps[i] =
                input[table][i] > 0 && input[table][i] < steps[i] ? input[table][i] : steps[i];
    }
}

static void configure(struct jpeg_compress_struct *jpeg, const struct writer *writer)
{
    const struct image *image = &writer->image;
    const struct storage *storage = &writer->origin->storage;
    unsigned quality = writer->options.quality;
    jpeg->image_width = (JDIMENSION)image->width;
    jpeg->image_height = (JDIMENSION)image->height;
    jpeg->input_components = (int)image->channels;
    jpeg->in_color_space = image->model == MODEL_CMYK ? JCS_CMYK
                           : image->channels == 3     ? JCS_RGB
                                                      : JCS_GRAYSCALE;
    jpeg_set_defaults(jpeg);
    if (image->model == MODEL_CMYK) {
        jpeg_set_colorspace(jpeg, storage->jpeg.is_ycck ? JCS_YCCK : JCS_CMYK);
        jpeg->write_Adobe_marker = image->is_inverted; /* which is how readers take it */
    }
    choose_sampling(jpeg, storage->jpeg.sampling);
    jpeg_set_quality(jpeg, quality ? (int)quality : DEFAULT_QUALITY, TRUE);
    if (!quality)
        keep_finer_steps(jpeg, storage->jpeg.quantization);
    jpeg_choose_density(jpeg, writer->metadata);
}

static bool start_page(struct writer *writer)
{
    struct jpeg_writing *state = writer->state;
    state->output = writer->output;
    if (setjmp(state->escape))
        return false;
    create_compressor(state);
    configure(&state->jpeg, writer);
    jpeg_start_compress(&state->jpeg, TRUE);
    jpeg_put_markers(&state->jpeg, writer, &state->segment);
    return !state->segment.failed || writer_fail_memory(writer);
}

static bool write_jpeg(struct writer *writer, struct strip strip)
{
    struct jpeg_writing *state = writer->state;
    if (setjmp(state->escape))
        return false;
    size_t row_bytes = image_row_bytes(&writer->image);
    for (size_t y = 0; y < strip.rows; y++) {
        JSAMPROW row = (JSAMPROW)(strip.samples + y * row_bytes);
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
    bytes_free(&state->segment);
}

const struct encoder jpeg_encoder = {
    .state_size = sizeof(struct jpeg_writing),
    .accepts = accepts,
    .start_page = start_page,
    .write = write_jpeg,
    .finish = finish_jpeg,
    .close = close_jpeg,
};
