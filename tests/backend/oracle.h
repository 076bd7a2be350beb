/* The definitions, restated as plainly and slowly as possible. */
#ifndef TESTS_BACKEND_ORACLE_H
#define TESTS_BACKEND_ORACLE_H

#include "image.h"

/* Distinct values of `components` numbers each, ascending. */
struct rows {
    uint32_t components;
    uint64_t distinct;
    uint64_t total;
    value *values;
    uint64_t *counts;
};

/* Takes over `total` values in any order. */
struct rows rows_of(value *values, uint32_t components, uint64_t total);
void rows_free(struct rows *rows);

struct pixel {
    value samples[MAX_CHANNELS];
    bool transparent;
};

struct pixel pixel_at(const sparsehist_view *view, uint64_t index);

/* In the view's type; NaN if there is none. */
value nodata_of(const sparsehist_view *view);
bool is_rgb(const sparsehist_view *view);

/* The luma or value of a pixel's first three samples. */
value brightness(const sparsehist_view *view, sparsehist_key key, const value *samples);

/* One series, made of `channels` under the keys CHANNELS and COLOR. */
struct rows oracle_count(const sparsehist_view *view, sparsehist_key key, const uint32_t *channels,
                         uint32_t channel_count);

/* Writes the result to `destination`, and says what the library must return and call nodata. */
sparsehist_status oracle_equalize(const sparsehist_view *source, const sparsehist_view *destination,
                                  const sparsehist_curve_options *options, value *output_nodata);

#endif
