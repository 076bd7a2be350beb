/* How a counted colour looks on a screen. No profile is applied. */
#ifndef CLI_REPORT_SWATCH_H
#define CLI_REPORT_SWATCH_H

#include <sparsehist.h>
#include <stdbool.h>

/* Whether its values are whole grey, RGB or CMYK colours, and not bands or some of the channels. */
bool has_swatches(const sparsehist_histogram *histogram);

struct swatches {
    const sparsehist_series *series;
    sparsehist_view format;
};

struct swatches swatches_of(const sparsehist_histogram *histogram);

/* 0xRRGGBB, without regard to alpha. */
uint32_t swatch_of(const struct swatches *swatches, uint64_t row);

#endif
