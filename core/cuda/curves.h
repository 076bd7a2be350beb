/* The GPU's copy of mappings and their curves. */
#ifndef SPARSEHIST_CUDA_CURVES_H
#define SPARSEHIST_CUDA_CURVES_H

#include "backend/backend.h"
#include "cuda/staging.h"

/* The mappings side by side, with every pointer leading to the GPU. They are uploaded unless they
 * were the last to be. */
const struct mapping *mappings_on_gpu(Workspace &work, const struct mapping *const *mappings,
                                      uint32_t count);

/* Adds what finding a sample's bin takes. */
void add_places(StagingBuffer &staging, const struct binning &binning, sparsehist_type input);

#endif
