/* The card's copy of mappings and their curves. */
#ifndef SPARSEHIST_CUDA_CURVES_H
#define SPARSEHIST_CUDA_CURVES_H

#include "parcel.h"
#include "rules.h"

/* The mappings side by side, with every pointer leading to the card. They are uploaded unless they
 * were the last to be. */
const struct mapping *mappings_on_card(Workspace &work, const struct mapping *const *mappings,
                                       uint32_t count);

/* Adds what finding a sample's bin takes. */
void add_places(Parcel &parcel, const struct tiles &tiles, sparsehist_type input);

/* Points a copy of a struct of tiles to what the parcel holds of it. */
void point_to_card(struct tiles &tiles, const Parcel &parcel);

#endif
