#include "walk.h"

static void reverse_axis(struct walk *walk, unsigned axis)
{
    for (unsigned i = 0; i < WALK_LAYOUTS; i++) {
        struct layout *layout = &walk->layouts[i];
        if (!layout->data)
            continue;
        layout->data += layout->strides[axis] * (int64_t)(walk->extents[axis] - 1);
        layout->strides[axis] = -layout->strides[axis];
    }
}

static void swap_with_next_axis(struct walk *walk, unsigned axis)
{
    uint64_t extent = walk->extents[axis];
    walk->extents[axis] = walk->extents[axis + 1];
    walk->extents[axis + 1] = extent;
    for (unsigned i = 0; i < WALK_LAYOUTS; i++) {
        int64_t *strides = walk->layouts[i].strides;
        int64_t stride = strides[axis];
        strides[axis] = strides[axis + 1];
        strides[axis + 1] = stride;
    }
}

/* Short strides go innermost, then axes that only repeat samples, then axes of one pixel. */
static int64_t axis_rank(const struct walk *walk, unsigned axis)
{
    int64_t stride = walk->layouts[WALK_SOURCE].strides[axis];
    if (walk->extents[axis] == 1)
        return INT64_MAX;
    return stride == 0 ? INT64_MAX - 1 : stride;
}

static void sort_axes(struct walk *walk)
{
    for (unsigned round = 1; round < AXES; round++) {
        for (unsigned axis = 0; axis + round < AXES; axis++) {
            if (axis_rank(walk, axis) > axis_rank(walk, axis + 1))
                swap_with_next_axis(walk, axis);
        }
    }
}

static void join_with_next_axis(struct walk *walk, unsigned axis)
{
    for (unsigned i = 0; i < WALK_LAYOUTS; i++) {
        const int64_t *strides = walk->layouts[i].strides;
        if (strides[axis + 1] != strides[axis] * (int64_t)walk->extents[axis])
            return;
    }
    walk->extents[axis] *= walk->extents[axis + 1];
    walk->extents[axis + 1] = 1;
}

struct walk walk_start(const struct view *source, const struct view *destination,
                       uint32_t block_pixels, bool keeps_axes)
{
    struct walk walk = {
        .channels = source->format.channels, .block_pixels = block_pixels, .total = source->pixels};
    if (walk.total == 0)
        return walk;
    memcpy(walk.extents, source->extents, sizeof walk.extents);
    walk.layouts[WALK_SOURCE] = source->samples;
    if (destination)
        walk.layouts[WALK_DESTINATION] = destination->samples;
    if (!destination || source->keeps_masked)
        walk.layouts[WALK_MASK] = source->mask;
    if (keeps_axes)
        return walk;

    /* The order of pixels changes no result, so flipped and transposed views cost nothing. */
    for (unsigned axis = 0; axis < AXES; axis++) {
        if (walk.extents[axis] > 1 && source->samples.strides[axis] < 0)
            reverse_axis(&walk, axis);
    }
    sort_axes(&walk);
    join_with_next_axis(&walk, 1);
    join_with_next_axis(&walk, 0);
    sort_axes(&walk);
    return walk;
}

static struct raster raster_here(const struct walk *walk, enum walk_layout which,
                                 const struct block *block)
{
    const struct layout *layout = &walk->layouts[which];
    if (!layout->data)
        return (struct raster){0};
    int64_t offset = 0;
    for (unsigned axis = 0; axis < AXES; axis++)
        offset += layout->strides[axis] * (int64_t)walk->position[axis];
    /* The stride of an axis of one is never checked, so no back end gets to see it. */
    return (struct raster){
        .data = layout->data + offset,
        .x_stride = block->width > 1 ? layout->strides[0] : 0,
        .y_stride = block->height > 1 ? layout->strides[1] : 0,
        .channel_stride = block->channels > 1 ? layout->channel_stride : 0,
        .is_on_card = layout->is_on_card,
    };
}

static uint32_t at_most(uint64_t value, uint32_t limit)
{
    return value < limit ? (uint32_t)value : limit;
}

static void move_to(struct walk *walk, uint64_t done)
{
    walk->done = done;
    walk->position[0] = done % walk->extents[0];
    walk->position[1] = done / walk->extents[0] % walk->extents[1];
    walk->position[2] = done / walk->extents[0] / walk->extents[1];
}

bool walk_next(struct walk *walk, struct block *block)
{
    if (walk->done == walk->total)
        return false;
    const uint64_t *position = walk->position;
    block->pages = 1;
    block->channels = walk->channels;
    block->x = position[0];
    block->y = position[1];
    block->width = at_most(walk->extents[0] - position[0], walk->block_pixels);
    block->height = 1;
    if (block->width == walk->extents[0])
        block->height = at_most(walk->extents[1] - position[1], walk->block_pixels / block->width);
    block->source = raster_here(walk, WALK_SOURCE, block);
    block->mask = raster_here(walk, WALK_MASK, block);
    block->destination = raster_here(walk, WALK_DESTINATION, block);

    move_to(walk, walk->done + (uint64_t)block->width * block->height);
    return true;
}

bool walk_retreat(struct walk *walk, const struct block *block)
{
    uint32_t pixels = block->width * block->height;
    if (pixels < 2)
        return false;
    walk->block_pixels = pixels / 2;
    move_to(walk, walk->done - pixels);
    return true;
}
