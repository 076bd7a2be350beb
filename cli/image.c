#include "image.h"

#include <inttypes.h>
#include <stdio.h>

uint32_t image_color_channels(const struct image *image)
{
    return image->channels - (image->has_alpha ? 1 : 0);
}

size_t image_pixel_bytes(const struct image *image)
{
    return image->channels * sparsehist_type_size(image->type);
}

uint64_t image_pixels(const struct image *image)
{
    return saturating_product(image->width, image->height);
}

uint64_t image_row_bytes(const struct image *image)
{
    return saturating_product(image->width, image_pixel_bytes(image));
}

uint64_t image_bytes(const struct image *image)
{
    return saturating_product(image->height, image_row_bytes(image));
}

bool images_are_alike(const struct image *a, const struct image *b)
{
    return a->type == b->type && a->channels == b->channels && a->model == b->model &&
           a->has_alpha == b->has_alpha && a->is_premultiplied == b->is_premultiplied &&
           a->is_inverted == b->is_inverted && a->white == b->white &&
           a->nodata.kind == b->nodata.kind && a->nodata.as.u == b->nodata.as.u &&
           a->channel_set == b->channel_set;
}

struct block block_part(const struct image *image, struct block block, uint64_t first,
                        uint64_t rows)
{
    return (struct block){block.samples + first * image_row_bytes(image),
                          block.mask ? block.mask + first * image->width : NULL,
                          min_u64(rows, block.rows - first)};
}

sparsehist_view image_format(const struct image *image)
{
    static const sparsehist_model models[] = {[MODEL_PLAIN] = SPARSEHIST_MODEL_AUTO,
                                              [MODEL_BANDS] = SPARSEHIST_MODEL_BANDS,
                                              [MODEL_CMYK] = SPARSEHIST_MODEL_CMYK,
                                              [MODEL_LAB] = SPARSEHIST_MODEL_BANDS,
                                              [MODEL_INDEX] = SPARSEHIST_MODEL_INDEX};
    return (sparsehist_view){
        .size = sizeof(sparsehist_view),
        .type = image->type,
        .channels = image->channels,
        .model = models[image->model],
        .alpha = image->has_alpha ? SPARSEHIST_ALPHA_STRAIGHT : SPARSEHIST_ALPHA_NONE,
        .flags = image->is_inverted ? SPARSEHIST_VIEW_INVERTED : 0,
        .white = image->white,
        .nodata = image->nodata,
    };
}

struct channel_name image_channel_name(const struct image *image, uint32_t channel)
{
    sparsehist_view format = image_format(image);
    return channel_name(&format, channel);
}

struct image_summary image_kind(const struct image *image)
{
    uint32_t colors = image_color_channels(image);
    struct channel_name first = image_channel_name(image, 0);
    char bands[24];
    snprintf(bands, sizeof bands, "%u channels", colors);
    const char *model = image->model == MODEL_CMYK && colors == 4    ? "CMYK"
                        : colors == 1                                ? first.text
                        : colors == 3 && image->model == MODEL_PLAIN ? "RGB"
                                                                     : bands;

    struct image_summary summary;
    snprintf(summary.text, sizeof summary.text, "%s%s, %s", model,
             image->has_alpha ? " and alpha" : "", sparsehist_type_name(image->type));
    return summary;
}

struct image_summary image_summarize(const struct image *image, uint64_t pages)
{
    char page_count[32] = "";
    if (pages != 1)
        snprintf(page_count, sizeof page_count, ", %" PRIu64 " pages", pages);
    struct image_summary summary;
    snprintf(summary.text, sizeof summary.text, "%" PRIu64 " x %" PRIu64 "%s, %.48s", image->width,
             image->height, page_count, image_kind(image).text);
    return summary;
}
