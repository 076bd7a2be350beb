/* Applying a mapping on the card. */
#ifndef SPARSEHIST_CUDA_MAP_H
#define SPARSEHIST_CUDA_MAP_H

#include "rules.h"
#include "workspace.h"

void map_block(Workspace &work, const struct mapping *const *mappings, const struct block &block);

#endif
