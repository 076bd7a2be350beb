/* Building the index that rules/search.h reads. */
#ifndef SPARSEHIST_SEARCH_H
#define SPARSEHIST_SEARCH_H

#include "rules/search.h"
#include "steps.h"

/* Keeps places in the index within 32 bits. */
#define SEARCH_MOST_STEPS ((uint64_t)1 << 30)

/* Takes over the keys of `steps`, which has at least one. False if memory is short. Free the search
 * either way. */
bool search_build(struct search *search, struct steps steps);
void search_free(struct search *search);

#endif
