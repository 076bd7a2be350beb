/* Counting CLAHE's tiles on the card. */
#ifndef SPARSEHIST_CUDA_TILES_H
#define SPARSEHIST_CUDA_TILES_H

#include "rules.h"
#include "workspace.h"

void count_tiles(Workspace &work, const tile_job &job, const struct block &block);

#endif
