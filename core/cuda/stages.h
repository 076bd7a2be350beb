/* The stages that follow counting, each of which queues its kernels on the workspace's stream. */
#ifndef SPARSEHIST_CUDA_STAGES_H
#define SPARSEHIST_CUDA_STAGES_H

#include "backend/backend.h"
#include "cuda/workspace.h"

/* Leaves `curves` NULL if they would crowd the GPU. */
void build_luts(Workspace &work, const build_job &job, const resident &histogram,
                resident *&curves);

void apply_block(Workspace &work, curve_handle curves, const struct block &block);
void count_tiles(Workspace &work, const tile_job &job, const struct block &block);

/* Returns the number of pairs. */
uint32_t pair_codes(Workspace &work, const pair_job &job, const struct block blocks[2]);

#endif
