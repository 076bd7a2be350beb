/* Turning a curve's steps into the form that is quickest to look keys up in. */
#ifndef SPARSEHIST_LOOKUP_H
#define SPARSEHIST_LOOKUP_H

#include "rules/map.h"
#include "steps.h"

/* Makes room for `most` steps. */
sparsehist_status lookup_start(struct steps *steps, const struct mapping *mapping, uint64_t most,
                               sparsehist_error *error);

/* Takes over the arrays of at least one step, after a failure too. Free the curve either way. */
sparsehist_status lookup_build(struct channel_curve *curve, const struct mapping *mapping,
                               struct steps steps, sparsehist_error *error);

sparsehist_status lookup_build_ramp(struct channel_curve *curve, const struct mapping *mapping,
                                    struct ramp ramp, sparsehist_error *error);

void lookup_free(struct channel_curve *curve);

#endif
