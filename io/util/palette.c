#include "palette.h"

#include <string.h>

void palette_describe(const struct palette *palette, bool keeps_indices, struct image *image)
{
    image->type = palette->index_bytes == 2 ? SPARSEHIST_U16 : SPARSEHIST_U8;
    image->model = keeps_indices ? MODEL_INDEX : MODEL_PLAIN;
    image->has_alpha = palette->has_alpha || palette->alpha_follows;
    image->channels = (keeps_indices ? 1 : 3) + image->has_alpha;
    image->white = 0;
}

/* Inlined for each `size` of an index, which is that of a sample too. */
static inline bool expand(const struct palette *palette, const struct image *image,
                          const uint8_t *indices, uint8_t *row, size_t size)
{
    size_t step = palette->alpha_follows ? 2 : 1;
    size_t pixel_bytes = image_pixel_bytes(image);
    for (size_t x = 0; x < image->width; x++, row += pixel_bytes) {
        const uint8_t *stored = indices + x * step * size;
        uint32_t index = size == 1 ? *stored : (uint32_t)number_load(stored, 2, IS_BIG_ENDIAN);
        if (index >= palette->size)
            return false;
        const uint8_t *entry = (const uint8_t *)palette->entries + 4 * size * index;
        const uint8_t *alpha = entry + 3 * size;
        if (image->model == MODEL_INDEX)
            memcpy(row, stored, size);
        else
            memcpy(row, entry, 3 * size);
        if (image->has_alpha)
            memcpy(row + pixel_bytes - size,
                   palette->alpha_follows && *alpha ? stored + size : alpha, size);
    }
    return true;
}

bool palette_expand(const struct palette *palette, const struct image *image,
                    const uint8_t *indices, uint8_t *row)
{
    return palette->index_bytes == 1 ? expand(palette, image, indices, row, 1)
                                     : expand(palette, image, indices, row, 2);
}
