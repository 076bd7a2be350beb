/* Looking many keys up at once in a curve of steps. */
#ifndef SPARSEHIST_CPU_LEVELS_H
#define SPARSEHIST_CPU_LEVELS_H

#include "backend.h"

#define LEVELS_BATCH 512

/* What curve_level() gives for the samples of up to LEVELS_BATCH keys. Spoils the keys. */
void find_levels(sparsehist_type input, sparsehist_type output, const struct channel_curve *curve,
                 uint64_t *keys, size_t count, uint64_t *levels);

#endif
