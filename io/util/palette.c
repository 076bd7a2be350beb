#include "palette.h"

#include <string.h>

void palette_describe(const struct palette *palette, bool keeps_indices, struct image *image)
{
    image->type = keeps_indices && palette->index_bytes == 2 ? SPARSEHIST_U16 : SPARSEHIST_U8;
    image->model = keeps_indices ? MODEL_INDEX : MODEL_PLAIN;
    image->has_alpha = palette->has_alpha || palette->alpha_follows;
    image->channels = (keeps_indices ? 1 : 3) + image->has_alpha;
    image->white = 0;
}

static uint32_t stored_at(const struct palette *palette, const uint8_t *stored, size_t place)
{
    return palette->index_bytes == 1 ? stored[place]
                                     : (uint32_t)number_load(stored + 2 * place, 2, IS_BIG_ENDIAN);
}

bool palette_expand(const struct palette *palette, const struct image *image,
                    const uint8_t *indices, uint8_t *row)
{
    size_t step = palette->alpha_follows ? 2 : 1;
    size_t pixel_bytes = image_pixel_bytes(image);
    unsigned size = (unsigned)sparsehist_type_size(image->type);
    for (size_t x = 0; x < image->width; x++, row += pixel_bytes) {
        uint32_t index = stored_at(palette, indices, x * step);
        if (index >= palette->size)
            return false;
        if (image->model == MODEL_INDEX)
            number_store(row, index, size, IS_BIG_ENDIAN);
        else
            memcpy(row, palette->entries[index], 3);
        uint32_t alpha = palette->entries[index][3];
        if (palette->alpha_follows && alpha > 0)
            alpha = stored_at(palette, indices, x * step + 1) >> 8 * (palette->index_bytes - 1);
        if (image->has_alpha)
            memset(row + pixel_bytes - size, (int)alpha, size);
    }
    return true;
}
