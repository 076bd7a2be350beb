#include "array.h"

#include <stdlib.h>

enum {
    WINDOW_BYTES = 256 << 10,
    /* Reading through a gap of this size costs about as much as another system call. */
    MAX_GAP = 4 << 10
};

struct axis {
    uint64_t extent;
    uint64_t from_stride;
    uint64_t to_stride;
};

static int by_falling_stride(const void *left, const void *right)
{
    const struct axis *a = left;
    const struct axis *b = right;
    uint64_t stride_a = a->extent > 1 ? a->from_stride : UINT64_MAX;
    uint64_t stride_b = b->extent > 1 ? b->from_stride : UINT64_MAX;
    return (stride_a < stride_b) - (stride_a > stride_b);
}

struct gathering {
    struct array_file file;
    struct axis axes[BOX_AXES];
    uint64_t spans[BOX_AXES + 1]; /* the bytes of the file that the axes from this one on cover */
    unsigned first_dense;         /* from this axis on, no gap is worth skipping */
    uint8_t *window;
};

static void copy_out(const struct gathering *gathering, unsigned axis, uint64_t extent,
                     const uint8_t *from, uint8_t *to)
{
    const struct axis *own = &gathering->axes[axis];
    if (axis >= BOX_AXES - 1) {
        copy_strided(from, own->from_stride, to, own->to_stride, extent,
                     gathering->spans[BOX_AXES]);
        return;
    }
    for (uint64_t i = 0; i < extent; i++)
        copy_out(gathering, axis + 1, own[1].extent, from + i * own->from_stride,
                 to + i * own->to_stride);
}

static bool gather_axis(const struct gathering *gathering, unsigned axis, uint64_t from,
                        uint8_t *to)
{
    const struct axis *own = &gathering->axes[axis];
    uint64_t layer = gathering->spans[axis + 1];
    bool reads_layers =
        axis >= BOX_AXES - 1 || (axis + 1 >= gathering->first_dense && layer <= WINDOW_BYTES);
    uint64_t step = reads_layers && axis >= gathering->first_dense && own->extent > 1
                        ? (WINDOW_BYTES - layer) / own->from_stride + 1
                        : 1;
    for (uint64_t i = 0; i < own->extent; i += step) {
        uint64_t layers = min_u64(step, own->extent - i);
        uint64_t offset = from + i * own->from_stride;
        if (reads_layers ? !gathering->file.read(gathering->file.data, offset, gathering->window,
                                                 (layers - 1) * own->from_stride + layer)
                         : !gather_axis(gathering, axis + 1, offset, to + i * own->to_stride))
            return false;
        if (reads_layers)
            copy_out(gathering, axis, layers, gathering->window, to + i * own->to_stride);
    }
    return true;
}

bool gather_box(struct array_file file, struct box box, uint8_t *packed)
{
    struct gathering gathering = {file, .spans[BOX_AXES] = box.sample_size,
                                  .first_dense = BOX_AXES};
    struct axis *axes = gathering.axes;
    for (size_t i = BOX_AXES, stride = box.sample_size; i-- > 0; stride *= box.extents[i])
        axes[i] = (struct axis){box.extents[i], box.strides[i], stride};
    qsort(axes, BOX_AXES, sizeof *axes, by_falling_stride);
    for (unsigned i = BOX_AXES; i-- > 0;) {
        uint64_t layer = gathering.spans[i + 1];
        gathering.spans[i] = (axes[i].extent - 1) * axes[i].from_stride + layer;
        if (gathering.first_dense == i + 1 &&
            (axes[i].extent == 1 || axes[i].from_stride <= layer + MAX_GAP))
            gathering.first_dense = i;
    }
    gathering.window = malloc(min_u64(gathering.spans[0], WINDOW_BYTES));
    bool is_done = gathering.window && gather_axis(&gathering, 0, box.offset, packed);
    free(gathering.window);
    return is_done;
}
