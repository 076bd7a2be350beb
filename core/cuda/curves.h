/* The card's copy of a mapping's curves. */
#ifndef SPARSEHIST_CUDA_CURVES_H
#define SPARSEHIST_CUDA_CURVES_H

#include "rules.h"
#include "workspace.h"

/* The mapping's `curves`, with every pointer leading to the card. They are uploaded unless they
 * were the last to be. */
const channel_curve *curves_on_card(Workspace &work, const struct mapping &mapping);

#endif
