#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "io/reader.h"

enum {
    /* More, and the last axis is more likely the width of a stack. */
    MAX_GUESSED_CHANNELS = 16,
    PAGES_BYTES = 8 << 20
};

struct npy_reading {
    struct npy_header header;
    struct box array; /* with the axes of enum axis_kind */
    bool is_in_order; /* the file holds blocks as they are wanted */

    /* Pages whose samples are interleaved are gathered several in each pass through the file. */
    uint64_t pages_at_once; /* 0 if blocks are gathered one by one */
    uint8_t *pages;
    uint64_t first_page;
    uint64_t page_count;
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
    uint64_t fitting = min_u64(PAGES_BYTES / image_bytes(&image), extents[AXIS_PAGE]);
    if (fitting > 1 && state->array.strides[AXIS_PAGE] < image_bytes(&image))
        state->pages_at_once = fitting;
    return input_make_seekable(input) && input_expect(input, size);
}

static bool start_page(struct reader *reader)
{
    const struct npy_reading *state = reader->state;
    uint64_t page_bytes = image_bytes(reader_page(reader, 0));
    return !state->is_in_order ||
           input_seek(reader->input, state->array.offset + reader->page * page_bytes);
}

static bool read_input(void *input, uint64_t offset, void *bytes, size_t size)
{
    return input_read_at(input, offset, bytes, size);
}

static bool gather(struct reader *reader, uint64_t pages, uint64_t first_row, uint64_t rows,
                   uint8_t *samples)
{
    const struct npy_reading *state = reader->state;
    struct box box = state->array;
    box.offset += reader->page * box.strides[AXIS_PAGE] + first_row * box.strides[AXIS_ROW];
    box.extents[AXIS_PAGE] = pages;
    box.extents[AXIS_ROW] = rows;
    return (samples && gather_box((struct array_file){read_input, reader->input}, box, samples)) ||
           reader_fail_memory(reader);
}

static bool gather_block(struct reader *reader, struct block block)
{
    struct npy_reading *state = reader->state;
    const struct image *image = reader_page(reader, 0);
    if (!state->pages_at_once)
        return gather(reader, 1, reader->rows_read, block.rows, block.samples);
    if (!state->pages)
        state->pages = buffer_allocate(state->pages_at_once * image_bytes(image));
    if (reader->page - state->first_page >= state->page_count) {
        state->first_page = reader->page;
        state->page_count =
            min_u64(state->pages_at_once, reader->description.page_count - reader->page);
        if (!gather(reader, state->page_count, 0, image->height, state->pages))
            return false;
    }
    uint64_t row = (reader->page - state->first_page) * image->height + reader->rows_read;
    memcpy(block.samples, state->pages + row * image_row_bytes(image),
           block.rows * image_row_bytes(image));
    return true;
}

static bool read_npy(struct reader *reader, struct block block)
{
    const struct npy_reading *state = reader->state;
    size_t size = block.rows * image_row_bytes(reader_page(reader, 0));
    if (state->is_in_order ? !input_read(reader->input, block.samples, size)
                           : !gather_block(reader, block))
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
    free(state->pages);
}

const struct decoder npy_decoder = {
    .state_size = sizeof(struct npy_reading),

    .open = open_npy,
    .start_page = start_page,
    .read = read_npy,
    .close = close_npy,
};
