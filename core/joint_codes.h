/* For the joint histogram each key becomes a code of at most 32 bits: itself if it is that narrow,
 * a float's bin, or else its row in the image's own histogram. */
#ifndef SPARSEHIST_JOINT_CODES_H
#define SPARSEHIST_JOINT_CODES_H

#include "cpu/span.h"
#include "histogram.h"
#include "rules/ramp.h"

struct coder {
    const struct series *series;
    enum {
        CODE_KEY,
        CODE_BIN,
        CODE_ROW
    } code;
    uint64_t last_code;
    struct ramp range; /* of the bins */
};

struct coder coder_for(const struct series *series, uint32_t bins);

/* Writes a code for each pixel, and clears `valid` where it has none. False if a key is not in the
 * series. */
bool code_span(const struct coder *coder, const struct key_recipe *recipe, const struct span *span,
               uint32_t *codes, uint8_t *valid);

#endif
