#include "histogram.h"

#include "base/raw.h"
#include "cpu/each_type.h"
#include "type.h"

#include <stdlib.h>

sparsehist_histogram *histogram_new(const sparsehist_histogram *header)
{
    sparsehist_histogram *histogram =
        calloc(1, sizeof *histogram + header->series_count * sizeof *histogram->series);
    if (!histogram)
        return NULL;
    *histogram = *header;
    histogram->format.size = sizeof histogram->format;
    return histogram;
}

const struct series *histogram_find_channel(const sparsehist_histogram *histogram, uint32_t channel)
{
    /* Channels ascend, so none lies after the place of its own number. */
    for (uint32_t i = channel < histogram->series_count ? channel + 1 : histogram->series_count;
         i-- > 0;) {
        if (histogram->series[i].shown.channel == channel)
            return &histogram->series[i];
    }
    return NULL;
}

const struct series *histogram_find_color(const sparsehist_histogram *histogram,
                                          const struct format *format, uint32_t channel)
{
    sparsehist_model model = histogram->format.model;
    bool is_reversed = format->is_rgb && histogram_color_channels(histogram) == 3 &&
                       model < SPARSEHIST_MODEL_BANDS && model != format->model &&
                       histogram->key == SPARSEHIST_KEY_CHANNELS;
    return histogram_find_channel(histogram, is_reversed && channel < 3 ? 2 - channel : channel);
}

void sparsehist_histogram_free(sparsehist_histogram *histogram)
{
    for (uint32_t i = 0; histogram && i < histogram->series_count; i++)
        tally_free(&histogram->series[i].tally);
    free(histogram);
}

void series_describe(struct series *series, const struct key_recipe *recipe)
{
    series->type = recipe->type;
    series->shown.components = 1;
    if (recipe->kind == KEY_PACKED) {
        series->shown.components = recipe->parts;
        memcpy(series->channels, recipe->channels, sizeof series->channels);
    }
}

void series_adopt(struct series *series, struct tally tally, uint64_t pixels)
{
    series->tally = tally;
    series->shown.distinct = tally.distinct;
    series->shown.total = tally.total;
    series->shown.skipped = pixels - tally.total;
    series->shown.counts = tally.counts;
    series->shown.channel = series->channels[0];
    series->shown.channels = series->channels;
    series->shown.has_nan = tally.saw_nan;
}

uint32_t histogram_implied_channels(const sparsehist_histogram *histogram)
{
    const struct series *last = &histogram->series[histogram->series_count - 1];
    return last->channels[last->shown.components - 1] + 1;
}

const sparsehist_view *sparsehist_histogram_format(const sparsehist_histogram *histogram)
{
    return histogram ? &histogram->format : NULL;
}

int sparsehist_histogram_is_guessed(const sparsehist_histogram *histogram)
{
    return histogram && histogram->is_guessed;
}

sparsehist_type sparsehist_histogram_type(const sparsehist_histogram *histogram)
{
    return histogram ? histogram->format.type : 0;
}

sparsehist_key sparsehist_histogram_key(const sparsehist_histogram *histogram)
{
    return histogram ? histogram->key : SPARSEHIST_KEY_CHANNELS;
}

uint32_t sparsehist_histogram_series_count(const sparsehist_histogram *histogram)
{
    return histogram ? histogram->series_count : 0;
}

const sparsehist_series *sparsehist_histogram_series(const sparsehist_histogram *histogram,
                                                     uint32_t index)
{
    return histogram && index < histogram->series_count ? &histogram->series[index].shown : NULL;
}

static uint64_t component_key(const struct series *series, uint64_t row, uint32_t component)
{
    unsigned shift = type_bits(series->type) * (series->shown.components - 1 - component);
    return (series->tally.keys[row] >> shift) & type_last_key(series->type);
}

sparsehist_number sparsehist_series_value(const sparsehist_series *series, uint64_t row,
                                          uint32_t component)
{
    if (!series || row >= series->distinct || component >= series->components)
        return (sparsehist_number){.kind = SPARSEHIST_NUMBER_NONE};
    const struct series *whole = (const struct series *)series;
    return number_of_key(whole->type, component_key(whole, row, component));
}

SPECIALISED void write_values(sparsehist_type type, const uint64_t *restrict keys, uint64_t rows,
                              uint32_t components, void *restrict samples)
{
    for (uint64_t row = 0; components == 1 && row < rows; row++)
        raw_set(type_bytes(type), samples, row, sample_of_key(type, keys[row]));
    for (uint32_t i = 0; components > 1 && i < components; i++) {
        unsigned shift = type_bits(type) * (components - 1 - i);
        for (uint64_t row = 0; row < rows; row++)
            raw_set(type_bytes(type), samples, row * components + i,
                    sample_of_key(type, keys[row] >> shift & type_last_key(type)));
    }
}

uint64_t sparsehist_series_values(const sparsehist_series *series, uint64_t first_row,
                                  uint64_t rows, void *samples)
{
    if (!series || !samples || first_row >= series->distinct)
        return 0;
    if (rows > series->distinct - first_row)
        rows = series->distinct - first_row;
    const struct series *whole = (const struct series *)series;
    FOR_TYPE(whole->type, write_values, whole->tally.keys + first_row, rows, series->components,
             samples);
    return rows;
}
