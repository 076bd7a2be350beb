/* Turning a curve's steps into the form that is quickest to look keys up in. */
#ifndef SPARSEHIST_LOOKUP_H
#define SPARSEHIST_LOOKUP_H

#include "rules/map.h"

/* Takes over `steps`, of which there is at least one, after a failure too. */
sparsehist_status lookup_build(struct channel_curve *curve, const struct mapping *mapping,
                               struct step *steps, uint64_t step_count, sparsehist_error *error);

void lookup_free(struct channel_curve *curve);

#endif
