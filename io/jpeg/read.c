#include <setjmp.h>
#include <string.h>

#include "markers.h"

#include <jerror.h>

/* Each scan sweeps the whole image and may take only a few bytes. Encoders write about ten. */
enum {
    MAX_SCANS = 1000
};

struct jpeg_reading {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    struct jpeg_storage storage;
    struct input *input;
    jmp_buf escape;
    JOCTET buffer[1 << 16];
};

static void on_error(j_common_ptr jpeg)
{
    struct jpeg_reading *state = jpeg->client_data;
    struct input *input = state->input;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);

    static const char repeated[] = "Corrupt JPEG data: ";
    size_t skip = strncmp(message, repeated, sizeof repeated - 1) == 0 ? sizeof repeated - 1 : 0;
    switch (jpeg->err->msg_code) {
    case JERR_BAD_PRECISION:
        fail(input->failure, input->name, "%d-bit JPEG is not supported", jpeg->err->msg_parm.i[0]);
        break;
    case JERR_SOF_UNSUPPORTED:
        fail(input->failure, input->name, "lossless and hierarchical JPEG are not supported");
        break;
    case JERR_EMPTY_IMAGE:
        fail(input->failure, input->name, "a JPEG without a size in its header is not supported");
        break;
    case JERR_OUT_OF_MEMORY:
        fail_memory(input->failure, input->name);
        break;
    default:
        fail(input->failure, input->name, "corrupt JPEG: %s", message + skip);
    }
    longjmp(state->escape, 1);
}

/* Stray bytes in the header harm nothing, and some cameras pad a scan with zeros. Anything else
 * left over after a scan may be padding too, or mean that the decoder lost its place. */
static bool stray_bytes_are_harmless(const struct jpeg_reading *state)
{
    if (state->jpeg.input_scan_number == 0)
        return true;
    const JOCTET *byte = state->source.next_input_byte;
    for (int left = state->errors.msg_parm.i[0]; left > 0 && byte > state->buffer; left--) {
        if (*--byte != 0)
            return false;
    }
    return true;
}

/* After most warnings libjpeg goes on with pixels that it makes up. */
static void on_message(j_common_ptr jpeg, int level)
{
    const struct jpeg_reading *state = jpeg->client_data;
    int code = jpeg->err->msg_code;
    bool is_harmless = level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                       code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC;
    if (code == JWRN_EXTRANEOUS_DATA && !stray_bytes_are_harmless(state))
        add_warning(state->input->failure, state->input->name,
                    "stray bytes follow the JPEG's pixels, which may be damaged");
    if (!is_harmless && code != JWRN_EXTRANEOUS_DATA)
        on_error(jpeg);
}

static void limit_scans(j_common_ptr jpeg)
{
    struct jpeg_reading *state = jpeg->client_data;
    if (state->jpeg.input_scan_number <= MAX_SCANS)
        return;
    fail(state->input->failure, state->input->name, "corrupt JPEG: more than %d scans", MAX_SCANS);
    longjmp(state->escape, 1);
}

static boolean fill_buffer(j_decompress_ptr jpeg)
{
    struct jpeg_reading *state = jpeg->client_data;
    size_t size = input_read_some(state->input, state->buffer, sizeof state->buffer);
    if (size == 0)
        longjmp(state->escape, 1);
    state->source.next_input_byte = state->buffer;
    state->source.bytes_in_buffer = size;
    return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long count)
{
    size_t left = count > 0 ? (size_t)count : 0;
    while (left > jpeg->src->bytes_in_buffer) {
        left -= jpeg->src->bytes_in_buffer;
        fill_buffer(jpeg);
    }
    jpeg->src->next_input_byte += left;
    jpeg->src->bytes_in_buffer -= left;
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

static void create_decompressor(struct jpeg_reading *state)
{
    state->jpeg.client_data = state;
    state->jpeg.err = jpeg_std_error(&state->errors);
    state->errors.error_exit = on_error;
    state->errors.emit_message = on_message;
    jpeg_create_decompress(&state->jpeg);

    state->source = (struct jpeg_source_mgr){
        .init_source = do_nothing,
        .fill_input_buffer = fill_buffer,
        .skip_input_data = skip_bytes,
        .resync_to_restart = jpeg_resync_to_restart,
        .term_source = do_nothing,
    };
    state->jpeg.src = &state->source;
    state->progress.progress_monitor = limit_scans;
    state->jpeg.progress = &state->progress;
}

static struct image describe(const struct jpeg_decompress_struct *jpeg)
{
    bool is_cmyk = jpeg->out_color_space == JCS_CMYK;
    return (struct image){
        .type = SPARSEHIST_U8,
        .width = jpeg->image_width,
        .height = jpeg->image_height,
        .channels = (uint32_t)jpeg->num_components,
        .model = is_cmyk ? MODEL_CMYK : MODEL_PLAIN,
        .is_inverted = is_cmyk && jpeg->saw_Adobe_marker,
    };
}

static void note_storage(const struct jpeg_decompress_struct *jpeg, struct jpeg_storage *storage)
{
    storage->is_ycck = jpeg->jpeg_color_space == JCS_YCCK;
    bool has_chroma = storage->is_ycck || jpeg->jpeg_color_space == JCS_YCbCr;
    for (int c = 0; has_chroma && c < jpeg->num_components; c++) {
        storage->sampling[c][0] = (uint8_t)jpeg->comp_info[c].h_samp_factor;
        storage->sampling[c][1] = (uint8_t)jpeg->comp_info[c].v_samp_factor;
    }
    for (int c = 0; c < 2 && c < jpeg->num_components; c++) {
        int table = jpeg->comp_info[c].quant_tbl_no;
        if (table >= 0 && table < NUM_QUANT_TBLS && jpeg->quant_tbl_ptrs[table])
            memcpy(storage->quantization[c], jpeg->quant_tbl_ptrs[table]->quantval,
                   sizeof storage->quantization[c]);
    }
}

/* A file of several scans is held whole, as coefficients. */
static uint64_t coefficient_bytes(struct jpeg_decompress_struct *jpeg)
{
    uint64_t blocks = 0;
    for (int c = 0; c < jpeg->num_components; c++)
        blocks +=
            (uint64_t)jpeg->comp_info[c].width_in_blocks * jpeg->comp_info[c].height_in_blocks;
    return jpeg_has_multiple_scans(jpeg) ? blocks * sizeof(JBLOCK) : 0;
}

static bool open_jpeg(struct reader *reader)
{
    struct jpeg_reading *state = reader->state;
    state->input = reader->input;
    if (setjmp(state->escape))
        return false;
    create_decompressor(state);
    jpeg_request_markers(&state->jpeg);
    jpeg_read_header(&state->jpeg, TRUE);
    /* libjpeg-turbo 3 reads deeper headers, but their pixels need other calls. */
    if (state->jpeg.data_precision != BITS_IN_JSAMPLE)
        ERREXIT1(&state->jpeg, JERR_BAD_PRECISION, state->jpeg.data_precision);
    if (!reader->is_rereading)
        jpeg_take_markers(&state->jpeg, &reader->metadata);
    note_storage(&state->jpeg, &state->storage);
    reader->description.storage = &state->storage;
    reader->working_bytes = coefficient_bytes(&state->jpeg);
    struct image image = describe(&state->jpeg);
    return reader_add_page(reader, &image);
}

static void decode_block(struct jpeg_decompress_struct *jpeg, uint8_t *block, uint64_t rows)
{
    size_t row_bytes = (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    for (size_t y = 0; y < rows;) {
        /* Given room for a whole row group, libjpeg spares itself a copy. */
        JSAMPROW group[MAX_SAMP_FACTOR];
        JDIMENSION size = 0;
        for (; size < MAX_SAMP_FACTOR && y + size < rows; size++)
            group[size] = block + (y + size) * row_bytes;
        y += jpeg_read_scanlines(jpeg, group, size);
    }
}

static bool read_jpeg(struct reader *reader, struct block block)
{
    struct jpeg_reading *state = reader->state;
    if (setjmp(state->escape))
        return false;
    if (reader->rows_read == 0)
        jpeg_start_decompress(&state->jpeg);
    decode_block(&state->jpeg, block.samples, block.rows);
    if (reader->rows_read + block.rows == state->jpeg.image_height)
        jpeg_finish_decompress(&state->jpeg);
    return true;
}

static void close_jpeg(struct reader *reader)
{
    struct jpeg_reading *state = reader->state;
    jpeg_destroy_decompress(&state->jpeg);
}

const struct decoder jpeg_decoder = {
    .state_size = sizeof(struct jpeg_reading),

    .open = open_jpeg,
    .read = read_jpeg,
    .close = close_jpeg,
};
