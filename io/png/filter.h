/* PNG's filters: each byte less a prediction from the bytes left of it and above it. */
#ifndef IO_PNG_FILTER_H
#define IO_PNG_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum png_filter {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH,
    FILTERS
};

/* Bytes beyond the end of a row that unfiltering may read, and write if they are its result's. */
enum {
    FILTER_SLACK = 16
};

struct png_row {
    const uint8_t *bytes;
    const uint8_t *above; /* unfiltered; zeros for the first row */
    size_t size;
    size_t pixel_bytes;
};

void png_filter(enum png_filter filter, struct png_row row, uint8_t *restrict out);
void png_unfilter(enum png_filter filter, struct png_row row, uint8_t *restrict out);

/* Between PNG's order of bytes and the machine's. */
void png_copy_samples(const uint8_t *restrict from, size_t size, bool are_16_bit,
                      uint8_t *restrict to);

#endif
