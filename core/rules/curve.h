/* Looking a key up in the curve of one channel. */
#ifndef SPARSEHIST_RULES_CURVE_H
#define SPARSEHIST_RULES_CURVE_H

#include "ramp.h"
#include "search.h"

enum curve_form {
    CURVE_KEEP,  /* no curve: the samples keep their values */
    CURVE_TABLE, /* inputs of 8 and 16 bits */
    CURVE_STEPS, /* wider inputs */
    CURVE_RAMP,  /* wider inputs, on a straight line */
    CURVE_TILES, /* depends on the place too: see blend.h */
};

struct channel_curve {
    enum curve_form form;

    /* An output sample for each bit pattern of the input. Under MAP_EACH it is the final answer
     * for a pixel that is not transparent, NaN and nodata included. */
    const void *table;

    const void *levels; /* an output sample for each step */
    uint64_t step_count;
    struct search search;

    struct ramp ramp;
    struct tiles *tiles; /* see tiles.h */
};

/* The output sample for an input sample; of no meaning for NaN. Not for CURVE_KEEP or CURVE_TILES.
 */
RULE uint64_t curve_level(sparsehist_type input, sparsehist_type output,
                          const struct channel_curve *curve, uint64_t sample)
{
    if (type_bits(input) <= 16)
        return entry_of(output, curve->table, sample);
    if (curve->form == CURVE_RAMP)
        return ramp_level(input, output, &curve->ramp, sample);
    uint32_t step = step_of_key(input, &curve->search, key_of_sample(input, sample));
    return entry_of(output, curve->levels, step);
}

#endif
