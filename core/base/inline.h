/* Functions that fold down to a few instructions when their caller gives them constants. */
#ifndef SPARSEHIST_BASE_INLINE_H
#define SPARSEHIST_BASE_INLINE_H

#include <sparsehist.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A formula that both back ends compile, so that they cannot drift apart. It is both C and C++, has
 * no long double, and takes the sample type as an argument of its own, which can be a constant. */
#ifdef __CUDACC__
#define HOST_DEVICE static __host__ __device__ __forceinline__
#else
#define HOST_DEVICE ALWAYS_INLINE
#endif

__extension__ typedef unsigned __int128 uint128;
__extension__ typedef __int128 int128;

#endif
