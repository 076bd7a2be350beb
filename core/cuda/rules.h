/* The back-end interface, with its rules compiled for both the host and the card. Include this in
 * place of backend.h. */
#ifndef SPARSEHIST_CUDA_RULES_H
#define SPARSEHIST_CUDA_RULES_H

#ifdef __CUDACC__
#define RULE static __host__ __device__ __forceinline__
#endif

#include "backend.h"
#include "rules/blend.h"

#endif
