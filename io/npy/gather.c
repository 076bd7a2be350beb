#include "array.h"

#include <stdlib.h>

/* The kernel may bring in this much around each byte that is read. */
enum {
    FAULT_REACH = 2 << 20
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

void gather_box(struct file_map *file, struct box box, uint8_t *packed)
{
    struct axis axes[BOX_AXES];
    for (size_t i = BOX_AXES, stride = box.sample_size; i-- > 0; stride *= box.extents[i])
        axes[i] = (struct axis){box.extents[i], box.strides[i], stride};
    qsort(axes, BOX_AXES, sizeof *axes, by_falling_stride);

    const struct axis line = axes[BOX_AXES - 1];
    uint64_t previous = box.offset;
    for (uint64_t a = 0; a < axes[0].extent; a++) {
        for (uint64_t b = 0; b < axes[1].extent; b++) {
            for (uint64_t c = 0; c < axes[2].extent; c++) {
                uint64_t from = box.offset + a * axes[0].from_stride + b * axes[1].from_stride +
                                c * axes[2].from_stride;
                uint64_t to = a * axes[0].to_stride + b * axes[1].to_stride + c * axes[2].to_stride;
                copy_strided(file->bytes + from, line.from_stride, packed + to, line.to_stride,
                             line.extent, box.sample_size);
                file_map_touch(file, min_u64(from - previous, FAULT_REACH) +
                                         line.extent * min_u64(line.from_stride, FAULT_REACH));
                previous = from;
            }
        }
    }
}
