#include "image.h"

#include <inttypes.h>
#include <stdio.h>

uint32_t image_color_channels(const struct image *image)
{
    return image->channels - (image->has_alpha ? 1 : 0);
}

uint64_t image_pixels(const struct image *image)
{
    return saturating_product(saturating_product(image->width, image->height), image->pages);
}

uint64_t image_row_bytes(const struct image *image)
{
    return saturating_product(image->width, image->channels * sparsehist_type_size(image->type));
}

uint64_t image_rows(const struct image *image)
{
    return image->width == 0 ? 0 : saturating_product(image->height, image->pages);
}

const char *image_channel_name(const struct image *image, uint32_t channel)
{
    static const char *const rgb[] = {"red", "green", "blue"};
    static const char *const cmyk[] = {"cyan", "magenta", "yellow", "black"};
    static const char *const bands[MOST_CHANNELS] = {"c0",  "c1",  "c2",  "c3", "c4",  "c5",
                                                     "c6",  "c7",  "c8",  "c9", "c10", "c11",
                                                     "c12", "c13", "c14", "c15"};
    uint32_t colors = image_color_channels(image);
    if (channel == colors)
        return "alpha";
    if (image->is_cmyk)
        return cmyk[channel];
    if (colors == 1)
        return "gray";
    return colors == 3 ? rgb[channel] : bands[channel];
}

struct image_summary image_summarize(const struct image *image)
{
    char pages[32] = "";
    if (image->pages != 1)
        snprintf(pages, sizeof pages, ", %" PRIu64 " pages", image->pages);

    uint32_t colors = image_color_channels(image);
    char bands[24];
    snprintf(bands, sizeof bands, "%u channels", colors);
    const char *model = image->is_cmyk ? "CMYK"
                        : colors == 1  ? "gray"
                        : colors == 3  ? "RGB"
                                       : bands;

    struct image_summary summary;
    snprintf(summary.text, sizeof summary.text, "%" PRIu64 " x %" PRIu64 "%s, %s%s, %s",
             image->width, image->height, pages, model, image->has_alpha ? " and alpha" : "",
             sparsehist_type_name(image->type));
    return summary;
}
