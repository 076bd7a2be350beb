#include "cpu/span.h"

struct share share_of_block(const struct block *block, uint32_t worker, uint32_t workers)
{
    uint64_t pixels = block_pixels(block);
    uint32_t first = (uint32_t)(pixels * worker / workers);
    uint32_t end = (uint32_t)(pixels * (worker + 1) / workers);
    return (struct share){block, first % block->width, first / block->width, end - first};
}

static struct raster raster_from(struct raster raster, uint32_t x, uint32_t y)
{
    if (raster.data)
        raster.data += x * raster.x_stride + y * raster.y_stride;
    return raster;
}

struct span span_at(const struct block *block, uint32_t x, uint32_t y, uint32_t pixels)
{
    return (struct span){pixels,
                         block->channels,
                         block->x + x,
                         block->y + y,
                         raster_from(block->source, x, y),
                         raster_from(block->mask, x, y),
                         raster_from(block->destination, x, y)};
}

bool share_next(struct share *share, struct span *span)
{
    if (share->pixels == 0)
        return false;
    uint32_t pixels = share->block->width - share->x;
    pixels = pixels < share->pixels ? pixels : share->pixels;
    pixels = pixels < SPAN_PIXELS ? pixels : SPAN_PIXELS;
    *span = span_at(share->block, share->x, share->y, pixels);
    share->pixels -= pixels;
    share->x += pixels;
    if (share->x == share->block->width) {
        share->x = 0;
        share->y++;
    }
    return true;
}

/* Marks the samples that have any of `bits` set, and says whether all do. */
ALWAYS_INLINE bool mark_nonzero(unsigned bytes, uint64_t bits, const uint8_t *samples,
                                int64_t stride, uint32_t count, uint8_t *restrict marks)
{
    uint8_t all = 1;
    for (int64_t i = 0; i < count; i++) {
        marks[i] = (raw_load(bytes, samples + i * stride) & bits) != 0;
        all &= marks[i];
    }
    return all;
}

const uint8_t *span_unmasked(const struct span *span, uint8_t buffer[SPAN_PIXELS])
{
    const struct raster *mask = &span->mask;
    if (!mask->data)
        return NULL;
    bool all = mask->x_stride == 1
                   ? mark_nonzero(1, 0xff, mask->data, 1, span->pixels, buffer)
                   : mark_nonzero(1, 0xff, mask->data, mask->x_stride, span->pixels, buffer);
    return all ? NULL : buffer;
}

static bool mark_alpha(const struct span *span, sparsehist_type type, uint8_t *marks)
{
    const uint8_t *alpha = raster_channel(&span->source, span->channels - 1);
    int64_t stride = span->source.x_stride;
    uint64_t bits = type_is_float(type) ? ~type_sign_bit(type) : UINT64_MAX;
    switch (type_bytes(type)) {
    case 1:
        /* A constant stride lets the compiler vectorise RGBA. */
        return stride == 4 ? mark_nonzero(1, 0xff, alpha, 4, span->pixels, marks)
                           : mark_nonzero(1, 0xff, alpha, stride, span->pixels, marks);
    case 2:
        return mark_nonzero(2, bits, alpha, stride, span->pixels, marks);
    case 4:
        return mark_nonzero(4, bits, alpha, stride, span->pixels, marks);
    default:
        return mark_nonzero(8, bits, alpha, stride, span->pixels, marks);
    }
}

const uint8_t *span_not_transparent(const struct span *span, sparsehist_type type,
                                    const uint8_t *among, uint8_t buffer[SPAN_PIXELS])
{
    if (mark_alpha(span, type, buffer))
        return among;
    for (uint32_t i = 0, pixels = among ? span->pixels : 0; i < pixels; i++)
        buffer[i] &= among[i];
    return buffer;
}
