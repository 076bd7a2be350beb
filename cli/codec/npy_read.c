#include <inttypes.h>
#include <string.h>

#include "codec.h"
#include "npy_header.h"

static bool recognizes(const uint8_t *head, size_t size)
{
    return size >= NPY_MAGIC_SIZE && memcmp(head, NPY_MAGIC, NPY_MAGIC_SIZE) == 0;
}

static bool open_npy(struct reader *reader)
{
    struct npy_header *header = reader->state;
    struct input *input = reader->input;
    if (!npy_header_read(input, header))
        return false;
    uint64_t shape[NPY_MOST_AXES] = {1, 1, 1, 1};
    memcpy(shape + npy_first_axis(header->axes), header->shape, header->axes * sizeof *shape);
    if (shape[NPY_CHANNEL] == 0 || shape[NPY_CHANNEL] > MOST_CHANNELS)
        return fail(input->failure, input->name,
                    "the last axis gives %" PRIu64 " channels, but must give 1 to %d; "
                    "shape a stack as (pages, height, width, channels)",
                    shape[NPY_CHANNEL], MOST_CHANNELS);

    struct image *image = &reader->image;
    *image = (struct image){
        .type = header->type,
        .width = shape[NPY_COLUMN],
        .height = shape[NPY_ROW],
        .pages = shape[NPY_PAGE],
        .channels = (uint32_t)shape[NPY_CHANNEL],
        .white = header->is_bool ? 1 : 0,
        .storage.npy = {.is_array = true, .axes = header->axes},
    };
    if (header->is_fortran && image_rows(image) > 0)
        reader->row_multiple = image_rows(image);
    return input_expect(input, saturating_product(image_rows(image), image_row_bytes(image)));
}

/* A copy of constant size compiles to one move. */
static void copy_sample(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == 1)
        *to = *from;
    else if (size == 2)
        memcpy(to, from, 2);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, 8);
}

/* Takes the samples in the file's order, and puts each where C order has it. */
static bool read_transposed(struct reader *reader, uint8_t *pixels, size_t size)
{
    const struct npy_header *header = reader->state;
    size_t sample_size = sparsehist_type_size(header->type);
    size_t strides[NPY_MOST_AXES] = {0};
    for (size_t axis = header->axes, stride = sample_size; axis-- > 0;
         stride *= header->shape[axis])
        strides[axis] = stride;

    uint64_t index[NPY_MOST_AXES] = {0};
    size_t offset = 0;
    uint8_t buffer[1 << 16];
    for (size_t done = 0; done < size; done += sizeof buffer) {
        size_t part = size - done < sizeof buffer ? size - done : sizeof buffer;
        if (!input_read(reader->input, buffer, part))
            return false;
        for (size_t i = 0; i < part; i += sample_size) {
            copy_sample(pixels + offset, buffer + i, sample_size);
            for (unsigned axis = 0; axis < header->axes; axis++) {
                offset += strides[axis];
                if (++index[axis] < header->shape[axis])
                    break;
                offset -= index[axis] * strides[axis];
                index[axis] = 0;
            }
        }
    }
    return true;
}

static void swap_bytes(uint8_t *samples, size_t size, size_t sample_size)
{
    for (uint8_t *sample = samples; sample < samples + size; sample += sample_size) {
        for (size_t low = 0, high = sample_size - 1; low < high; low++, high--) {
            uint8_t byte = sample[low];
            sample[low] = sample[high];
            sample[high] = byte;
        }
    }
}

/* NumPy takes any byte but 0 for True. */
static void normalize_bools(uint8_t *samples, size_t size)
{
    for (size_t i = 0; i < size; i++)
        samples[i] = samples[i] != 0;
}

static bool read_npy(struct reader *reader, uint8_t *strip, uint64_t rows)
{
    const struct npy_header *header = reader->state;
    size_t size = rows * image_row_bytes(&reader->image);
    bool done = header->is_fortran ? read_transposed(reader, strip, size)
                                   : input_read(reader->input, strip, size);
    if (done && header->is_swapped)
        swap_bytes(strip, size, sparsehist_type_size(header->type));
    if (done && header->is_bool)
        normalize_bools(strip, size);
    return done;
}

const struct decoder npy_decoder = {
    .state_size = sizeof(struct npy_header),
    .recognizes = recognizes,
    .open = open_npy,
    .read = read_npy,
};
