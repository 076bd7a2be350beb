#include "image.h"

#include "random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AXES 4 /* channel, x, y, page */
#define PALETTE 6

uint64_t pixel_count(const sparsehist_view *view)
{
    return view->width * view->height * view->pages;
}

uint32_t color_channels(const sparsehist_view *view)
{
    return view->channels - (view->alpha != SPARSEHIST_ALPHA_NONE);
}

static int64_t offset_of(const sparsehist_view *view, uint64_t pixel, int64_t x_stride,
                         int64_t y_stride, int64_t page_stride)
{
    uint32_t row = (uint32_t)pixel / (uint32_t)view->width;
    uint32_t x = (uint32_t)pixel % (uint32_t)view->width;
    uint32_t height = (uint32_t)view->height;
    return x * x_stride + row % height * y_stride + row / height * page_stride;
}

uint8_t *sample_at(const sparsehist_view *view, uint64_t pixel, uint32_t channel)
{
    return (uint8_t *)view->data + channel * view->channel_stride +
           offset_of(view, pixel, view->x_stride, view->y_stride, view->page_stride);
}

bool is_masked(const sparsehist_view *view, uint64_t pixel)
{
    return view->mask && !view->mask[offset_of(view, pixel, view->mask_x_stride,
                                               view->mask_y_stride, view->mask_page_stride)];
}

struct placement {
    int64_t strides[AXES];
    size_t first; /* the offset of the first sample */
    size_t bytes;
};

static struct placement place(const uint64_t extents[AXES], size_t sample_bytes, bool packed,
                              uint64_t *random)
{
    unsigned order[AXES] = {0, 1, 2, 3};
    for (unsigned i = !packed && one_in(random, 2) ? 1 : AXES; i < AXES; i++) {
        unsigned other = random_below(random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    struct placement placed = {.first = packed ? 0 : random_below(random, 4)};
    placed.bytes = placed.first + sample_bytes;
    size_t stride = sample_bytes;
    for (unsigned i = 0; i < AXES; i++) {
        uint64_t steps = extents[order[i]] ? extents[order[i]] - 1 : 0;
        stride += !packed && one_in(random, 4) ? random_below(random, 10) : 0;
        bool reversed = !packed && one_in(random, 4);
        placed.strides[order[i]] = reversed ? -(int64_t)stride : (int64_t)stride;
        placed.first += reversed ? steps * stride : 0;
        placed.bytes += steps * stride;
        stride *= steps + 1;
    }
    return placed;
}

struct image image_new(sparsehist_view shape, bool packed, uint64_t *random)
{
    const uint64_t extents[AXES] = {shape.channels, shape.width, shape.height, shape.pages};
    struct placement placed = place(extents, sparsehist_type_size(shape.type), packed, random);
    struct image image = {shape, allocate(placed.bytes, 1), placed.bytes, NULL};
    for (size_t i = 0; i < image.bytes; i++)
        image.memory[i] = (uint8_t)random_bits(random);
    image.view.size = sizeof image.view;
    image.view.flags |= SPARSEHIST_VIEW_EXACT_STRIDES;
    image.view.data = image.memory + placed.first;
    image.view.channel_stride = placed.strides[0];
    image.view.x_stride = placed.strides[1];
    image.view.y_stride = placed.strides[2];
    image.view.page_stride = placed.strides[3];
    return image;
}

/* The copy borrows the mask. */
struct image image_copy(const struct image *image)
{
    struct image copy = {image->view, allocate(image->bytes, 1), image->bytes, NULL};
    memcpy(copy.memory, image->memory, image->bytes);
    copy.view.data = copy.memory + ((uint8_t *)image->view.data - image->memory);
    return copy;
}

void image_free(struct image *image)
{
    free(image->memory);
    free(image->mask_memory);
}

void image_add_mask(struct image *image, uint64_t *random)
{
    sparsehist_view *view = &image->view;
    const uint64_t extents[AXES] = {1, view->width, view->height, view->pages};
    struct placement placed = place(extents, 1, one_in(random, 2), random);
    uint32_t hidden_one_in = (const uint32_t[]){1, 2, 2, 10, 10, 5000}[random_below(random, 6)];
    image->mask_memory = allocate(placed.bytes, 1);
    for (size_t i = 0; i < placed.bytes; i++)
        image->mask_memory[i] = one_in(random, hidden_one_in) ? 0 : 1 + random_below(random, 255);
    view->mask = image->mask_memory + placed.first;
    view->mask_x_stride = placed.strides[1];
    view->mask_y_stride = placed.strides[2];
    view->mask_page_stride = one_in(random, 4) ? 0 : placed.strides[3];
}

static uint64_t bits_of(sparsehist_type type, value number)
{
    uint64_t bits = 0;
    value_store(type, &bits, number);
    return bits;
}

static uint64_t extreme_bits(sparsehist_type type, uint64_t *random)
{
    const value extremes[] = {0,  1,    lowest(type), highest(type), INFINITY, -INFINITY,
                              -1, -0.0, NAN,          0.5,           0x1p-24};
    size_t choices = is_float(type) ? sizeof extremes / sizeof *extremes : 4;
    return bits_of(type, extremes[random_below(random, choices)]);
}

struct painter {
    sparsehist_type type;
    enum pattern pattern;
    uint64_t palette[PALETTE];
    unsigned range_bits;
    unsigned shift;
};

static uint64_t paint(const struct painter *painter, uint64_t pixel, uint64_t *random)
{
    uint64_t near = random_bits(random) >> (64 - painter->range_bits);
    switch (painter->pattern) {
    case PATTERN_FEW:
    case PATTERN_FLAT:
        return painter->palette[random_below(random, PALETTE)];
    case PATTERN_CLOSE:
        return painter->palette[0] + near;
    case PATTERN_CLUSTERS:
        return painter->palette[random_below(random, PALETTE)] + near;
    case PATTERN_SPACED:
        return near << painter->shift;
    case PATTERN_OUTLIERS:
        return one_in(random, 300) ? random_bits(random) : painter->palette[0] + near;
    case PATTERN_PHOTO: {
        double level = (double)(pixel % 1000) / 1250 + random_below(random, 1 << 20) * 0x1p-23;
        bool exact = is_float(painter->type);
        return bits_of(painter->type, exact ? level : floorl(level * highest(painter->type)));
    }
    default:
        return random_bits(random);
    }
}

static void fill_pixel(const sparsehist_view *view, const struct painter *painter, uint64_t pixel,
                       uint64_t *random)
{
    bool repeats = painter->pattern == PATTERN_FLAT && pixel > 0 && !one_in(random, 90);
    for (uint32_t channel = 0; channel < view->channels; channel++) {
        uint64_t bits = paint(painter, pixel, random);
        if (view->white)
            bits %= view->white + 1;
        memmove(sample_at(view, pixel, channel),
                repeats ? sample_at(view, pixel - 1, channel) : (const uint8_t *)&bits,
                sparsehist_type_size(view->type));
    }
}

/* The bits of samples are made for a little-endian machine; on another they are merely duller. */
void image_fill(struct image *image, enum pattern pattern, uint64_t *random)
{
    const sparsehist_view *view = &image->view;
    unsigned bits = 8 * (unsigned)sparsehist_type_size(view->type);
    struct painter painter = {.type = view->type, .pattern = pattern};
    painter.range_bits = 1 + random_below(random, bits < 28 ? bits - 1 : 27);
    painter.shift = random_below(random, bits - painter.range_bits + 1);
    for (unsigned i = 0; i < PALETTE; i++)
        painter.palette[i] =
            one_in(random, 2) ? extreme_bits(view->type, random) : random_bits(random);

    uint32_t transparent_one_in = one_in(random, 2) ? 5 : 5000;
    for (uint64_t pixel = 0; pixel < pixel_count(view); pixel++) {
        fill_pixel(view, &painter, pixel, random);
        if (view->alpha == SPARSEHIST_ALPHA_NONE)
            continue;
        uint8_t *alpha = sample_at(view, pixel, view->channels - 1);
        if (one_in(random, transparent_one_in))
            value_store(view->type, alpha, one_in(random, 2) ? 0.0 : -0.0);
        else if (value_load(view->type, alpha) == 0)
            value_store(view->type, alpha, 1);
    }
}
