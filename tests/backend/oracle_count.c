#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_values(const void *left, const void *right, void *components)
{
    const value *a = left;
    const value *b = right;
    for (uint32_t i = 0; i < *(const uint32_t *)components; i++) {
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    }
    return 0;
}

struct rows rows_of(value *values, uint32_t components, uint64_t total)
{
    size_t size = components * sizeof *values;
    qsort_r(values, total, size, compare_values, &components);
    struct rows rows = {components, 0, total, values, allocate(total, sizeof *rows.counts)};
    for (uint64_t i = 0; i < total; i++) {
        const value *next = values + i * components;
        if (i == 0 || compare_values(next, next - components, &components) != 0)
            memmove(values + rows.distinct++ * components, next, size);
        rows.counts[rows.distinct - 1]++;
    }
    return rows;
}

void rows_free(struct rows *rows)
{
    free(rows->values);
    free(rows->counts);
}

struct pixel pixel_at(const sparsehist_view *view, uint64_t index)
{
    struct pixel pixel = {0};
    const uint8_t *first = sample_at(view, index, 0);
    for (uint32_t channel = 0; channel < view->channels; channel++)
        pixel.samples[channel] = value_load(view->type, first + channel * view->channel_stride);
    pixel.transparent = view->alpha != SPARSEHIST_ALPHA_NONE &&
                        !(view->flags & SPARSEHIST_VIEW_COUNT_TRANSPARENT) &&
                        pixel.samples[view->channels - 1] == 0;
    pixel.transparent |= view->flags & SPARSEHIST_VIEW_KEEP_MASKED && is_masked(view, index);
    return pixel;
}

value nodata_of(const sparsehist_view *view)
{
    value number = value_of_number(view->nodata);
    if (is_float(view->type))
        return rounded_to(view->type, number);
    bool held =
        number >= lowest(view->type) && number <= highest(view->type) && number == floorl(number);
    return held ? number : NAN;
}

bool is_rgb(const sparsehist_view *view)
{
    return color_channels(view) == 3 && view->model != SPARSEHIST_MODEL_BANDS;
}

value brightness(const sparsehist_view *view, sparsehist_key key, const value *samples)
{
    bool is_bgr = view->model == SPARSEHIST_MODEL_BGR;
    value red = samples[is_bgr ? 2 : 0];
    value green = samples[1];
    value blue = samples[is_bgr ? 0 : 2];
    if (isnan(red) || isnan(green) || isnan(blue))
        return NAN;
    if (key == SPARSEHIST_KEY_VALUE)
        return fmaxl(red, fmaxl(green, blue));
    if (is_float(view->type))
        return rounded_to(view->type,
                          0.299 * (double)red + 0.587 * (double)green + 0.114 * (double)blue);
    __int128 sum = 19595 * (__int128)red + 38470 * (__int128)green + 7471 * (__int128)blue;
    return (value)((sum + 32768) >> 16);
}

struct rows oracle_count(const sparsehist_view *view, sparsehist_key key, const uint32_t *channels,
                         uint32_t channel_count)
{
    static const uint32_t first_three[] = {0, 1, 2};
    bool by_brightness = key == SPARSEHIST_KEY_LUMA || key == SPARSEHIST_KEY_VALUE;
    if (by_brightness) {
        channels = first_three;
        channel_count = color_channels(view);
    }
    uint32_t components = by_brightness ? 1 : channel_count;
    value nodata = nodata_of(view);
    value *values = allocate(pixel_count(view) * components, sizeof *values);
    uint64_t total = 0;
    for (uint64_t index = 0; index < pixel_count(view); index++) {
        struct pixel pixel = pixel_at(view, index);
        value *next = values + total * components;
        bool has_color = false;
        bool has_data = false;
        bool has_nan = false;
        for (uint32_t i = 0; i < channel_count; i++) {
            value sample = next[i % components] = pixel.samples[channels[i]];
            has_color |= channels[i] < color_channels(view);
            has_data |= channels[i] < color_channels(view) && sample != nodata;
            has_nan |= isnan(sample) != 0;
        }
        if (by_brightness && channel_count == 3) {
            *next = brightness(view, key, pixel.samples);
            has_nan = isnan(*next);
        }
        bool valid = !has_nan && (!has_color || (has_data && !pixel.transparent));
        total += valid && !is_masked(view, index);
    }
    return rows_of(values, components, total);
}
