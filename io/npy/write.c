#include <stdlib.h>

#include "array.h"
#include "io/writer.h"

enum {
    SLAB_BYTES = 8 << 20
};

struct npy_writing {
    struct image first;
    struct axis_order layout;
    uint64_t extents[MAX_AXES]; /* by enum axis_kind */
    /* Open if the axes have an unusual order: the blocks wait here to be rearranged. */
    struct scratch blocks;
    uint64_t size;
};

static bool accepts(const struct writer *writer, const struct image *image)
{
    struct npy_writing *state = writer->state;
    if (image->model == MODEL_CMYK)
        return writer_refuse(writer, CAUSE_OTHER, "CMYK; write TIFF or JPEG");
    if (!state->first.type)
        state->first = *image;
    const struct image *first = &state->first;
    return (image->type == first->type && image->channels == first->channels &&
            image->width == first->width && image->height == first->height) ||
           writer_refuse(writer, CAUSE_UNLIKE_PAGES, "pages that differ");
}

/* An array keeps its shape; a picture gets the fewest axes that hold it. */
static struct axis_order choose_layout(const struct writer *writer)
{
    if (writer->description->is_array)
        return writer->description->axes;
    return usual_axes(writer->page_count != 1 ? 4 : writer->image.channels != 1 ? 3 : 2);
}

static bool start_page(struct writer *writer)
{
    struct npy_writing *state = writer->state;
    const struct image *image = &writer->image;
    if (writer->pages_written > 0)
        return true;
    state->layout = choose_layout(writer);
    state->extents[AXIS_PAGE] = writer->page_count;
    state->extents[AXIS_ROW] = image->height;
    state->extents[AXIS_COLUMN] = image->width;
    state->extents[AXIS_CHANNEL] = image->channels;
    struct npy_header header = {.type = image->type, .axes = state->layout.count};
    bool is_in_order = true;
    for (unsigned axis = 0; axis < header.axes; axis++) {
        header.shape[axis] = state->extents[state->layout.kinds[axis]];
        is_in_order &= axis == 0 || state->layout.kinds[axis - 1] < state->layout.kinds[axis];
    }
    uint64_t size = saturating_product(writer->page_count, image_bytes(image));
    return npy_header_write(writer->output, &header) &&
           (is_in_order || size == 0 ||
            scratch_open(&state->blocks, size, writer->output->name, writer->failure));
}

static bool write_npy(struct writer *writer, struct block block)
{
    struct npy_writing *state = writer->state;
    size_t size = block.rows * image_row_bytes(&writer->image);
    state->size += size;
    return state->blocks.stream
               ? scratch_write(&state->blocks, state->size - size, block.samples, size)
               : output_write(writer->output, block.samples, size);
}

/* The waiting blocks, seen with the file's axes. */
static struct box array_in_file_order(const struct writer *writer)
{
    const struct npy_writing *state = writer->state;
    struct box array = {.extents = {1, 1, 1, 1},
                        .sample_size = sparsehist_type_size(writer->image.type)};
    for (unsigned axis = 0; axis < state->layout.count; axis++) {
        unsigned meaning = state->layout.kinds[axis];
        array.extents[axis] = state->extents[meaning];
        array.strides[axis] = array.sample_size;
        while (++meaning < MAX_AXES)
            array.strides[axis] *= state->extents[meaning];
    }
    return array;
}

static bool read_scratch(void *scratch, uint64_t offset, void *bytes, size_t size)
{
    return scratch_read(scratch, offset, bytes, size);
}

/* Writes `box`, whose axes before `axis` have an extent of 1, in slabs that fit the buffer. */
static bool write_box(struct writer *writer, struct box box, unsigned axis, uint8_t *slab)
{
    struct npy_writing *state = writer->state;
    uint64_t layer_bytes = box.sample_size;
    for (unsigned inner = axis + 1; inner < BOX_AXES; inner++)
        layer_bytes *= box.extents[inner];
    for (uint64_t left = box.extents[axis]; left > 0; left -= box.extents[axis]) {
        box.extents[axis] = min_u64(left, max_u64(1, SLAB_BYTES / layer_bytes));
        bool fits = axis + 1 == BOX_AXES || layer_bytes <= SLAB_BYTES;
        if (fits && !gather_box((struct array_file){read_scratch, &state->blocks}, box, slab))
            return writer_fail_memory(writer);
        if (fits ? !output_write(writer->output, slab, box.extents[axis] * layer_bytes)
                 : !write_box(writer, box, axis + 1, slab))
            return false;
        box.offset += box.extents[axis] * box.strides[axis];
    }
    return true;
}

static bool finish_npy(struct writer *writer)
{
    struct npy_writing *state = writer->state;
    if (!state->blocks.stream)
        return true;
    uint8_t *slab = malloc(SLAB_BYTES);
    bool done = (slab || writer_fail_memory(writer)) &&
                write_box(writer, array_in_file_order(writer), 0, slab);
    free(slab);
    return done;
}

static void close_npy(struct writer *writer)
{
    struct npy_writing *state = writer->state;
    scratch_close(&state->blocks);
}

const struct encoder npy_encoder = {
    .state_size = sizeof(struct npy_writing),
    .accepts = accepts,
    .start_page = start_page,
    .write = write_npy,
    .finish = finish_npy,
    .close = close_npy,
};
