/* Pairing the keys of two images on the card. */
#ifndef SPARSEHIST_CUDA_JOINT_H
#define SPARSEHIST_CUDA_JOINT_H

#include "rules.h"
#include "workspace.h"

/* Returns the number of pairs. */
uint32_t pair_codes(Workspace &work, const pair_job &job, const struct block blocks[2]);

#endif
