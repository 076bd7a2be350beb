/* The file of --mask, read in step with the input. A pixel counts where the mask is not black,
 * transparent, NaN or nodata. */
#ifndef CLI_PIPELINE_MASK_H
#define CLI_PIPELINE_MASK_H

#include "source.h"

struct mask {
    struct input input;
    struct reader reader;
    struct bytes row;   /* of the file's samples, then of its own mask */
    struct bytes marks; /* the latest result */
};

/* Checks it against the chosen pages. Call mask_close() whatever the result; it accepts a zeroed
 * one. */
bool mask_open(struct mask *mask, const struct source *source, uint64_t memory_limit);
void mask_close(struct mask *mask);

/* `page` is the source's. */
bool mask_start_page(struct mask *mask, uint64_t page);

/* Fills `marks` for the next rows: 1 where a pixel counts and `among`, if not NULL, is not 0. */
bool mask_read(struct mask *mask, uint64_t rows, const uint8_t *among);

#endif
