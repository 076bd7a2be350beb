#include <inttypes.h>

#include "array.h"
#include "io/reader.h"

/* More, and the last axis is more likely the width of a stack. */
enum {
    MAX_GUESSED_CHANNELS = 16
};

struct npy_reading {
    struct npy_header header;
    struct box array; /* with the axes of enum axis_kind */
    bool is_in_order; /* the file holds blocks as they are wanted */
    struct file_map map;
};

static bool choose_layout(struct reader *reader, const struct npy_header *header,
                          struct axis_order *layout)
{
    struct failure *failure = reader->input->failure;
    const char *letters = reader->options.axes;
    if (reader->options.is_mask && header->axes == 3 && header->shape[2] > 4)
        letters = "phw";
    if (!letters) {
        *layout = usual_axes(header->axes);
        uint64_t last = header->axes > 2 ? header->shape[header->axes - 1] : 1;
        if (last > 0 && last <= MAX_GUESSED_CHANNELS)
            return true;
        failure->detail = header->axes;
        return fail_because(failure, CAUSE_AXES_UNCLEAR, reader->input->name,
                            "the last axis would give %" PRIu64 " channels", last);
    }
    parse_axes(letters, layout);
    return layout->count == header->axes ||
           fail_because(failure, CAUSE_AXES_MISMATCH, reader->input->name,
                        "%s names %u axes, and the array has %u", letters, layout->count,
                        header->axes);
}

static void measure(struct npy_reading *state, const struct axis_order *layout)
{
    const struct npy_header *header = &state->header;
    struct box *array = &state->array;
    *array =
        (struct box){.extents = {1, 1, 1, 1}, .sample_size = sparsehist_type_size(header->type)};
    state->is_in_order = true;
    uint64_t stride = array->sample_size;
    unsigned inner = MAX_AXES;
    for (unsigned i = 0; i < header->axes; i++) {
        unsigned axis = header->is_fortran ? i : header->axes - 1 - i;
        unsigned meaning = layout->kinds[axis];
        array->extents[meaning] = header->shape[axis];
        array->strides[meaning] = stride;
        stride = saturating_product(stride, header->shape[axis]);
        if (header->shape[axis] > 1) {
            state->is_in_order &= meaning < inner;
            inner = meaning;
        }
    }
}

static bool open_npy(struct reader *reader)
{
    struct npy_reading *state = reader->state;
    struct input *input = reader->input;
    struct axis_order *layout = &reader->description.axes;
    if (!npy_header_read(input, &state->header) || !choose_layout(reader, &state->header, layout))
        return false;
    reader->description.is_array = true;
    measure(state, layout);
    state->array.offset = input->position;
    const uint64_t *extents = state->array.extents;
    if (extents[AXIS_CHANNEL] == 0 || extents[AXIS_CHANNEL] > MAX_CHANNELS)
        return reader_fail(reader, "the array has %" PRIu64 " channels, and must have 1 to %d",
                           extents[AXIS_CHANNEL], MAX_CHANNELS);
    struct image image = {
        .type = state->header.type,
        .width = extents[AXIS_COLUMN],
        .height = extents[AXIS_ROW],
        .channels = (uint32_t)extents[AXIS_CHANNEL],
        .white = state->header.is_bool ? 1 : 0,
    };
    if (!reader_add_page(reader, &image))
        return false;
    reader->description.page_count = extents[AXIS_PAGE];
    uint64_t size = saturating_product(reader->description.page_count, image_bytes(&image));
    state->is_in_order |= size == 0;
    if (state->is_in_order)
        return input_expect(input, size);
    return input_make_seekable(input) && input_expect(input, size) &&
           file_map_open(&state->map, input->stream, input->size, input->name, input->failure);
}

static bool start_page(struct reader *reader)
{
    const struct npy_reading *state = reader->state;
    uint64_t page_bytes = image_bytes(reader_page(reader, 0));
    return !state->is_in_order ||
           input_seek(reader->input, state->array.offset + reader->page * page_bytes);
}

static void gather_block(struct reader *reader, struct block block)
{
    struct npy_reading *state = reader->state;
    struct box box = state->array;
    box.offset += reader->page * box.strides[AXIS_PAGE] + reader->rows_read * box.strides[AXIS_ROW];
    box.extents[AXIS_PAGE] = 1;
    box.extents[AXIS_ROW] = block.rows;
    gather_box(&state->map, box, block.samples);
}

static bool read_npy(struct reader *reader, struct block block)
{
    const struct npy_reading *state = reader->state;
    size_t size = block.rows * image_row_bytes(reader_page(reader, 0));
    if (!state->is_in_order)
        gather_block(reader, block);
    else if (!input_read(reader->input, block.samples, size))
        return false;
    if (state->header.is_swapped)
        swap_byte_order(block.samples, size / state->array.sample_size, state->array.sample_size);
    /* NumPy takes any byte but 0 for True. */
    for (size_t i = 0; state->header.is_bool && i < size; i++)
        block.samples[i] = block.samples[i] != 0;
    return true;
}

static void close_npy(struct reader *reader)
{
    struct npy_reading *state = reader->state;
    file_map_close(&state->map);
}

const struct decoder npy_decoder = {
    .state_size = sizeof(struct npy_reading),

    .open = open_npy,
    .start_page = start_page,
    .read = read_npy,
    .close = close_npy,
};
