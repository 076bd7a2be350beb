/* What the kernels share: their place in the grid, and access to samples. */
#ifndef SPARSEHIST_CUDA_KERNEL_CUH
#define SPARSEHIST_CUDA_KERNEL_CUH

#include "cuda/pixels.h"
#include "cuda/tuning.h"

/* Spares each thread a copy of a parameter whose address is taken, on GPUs that can. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define SHARED_PARAMETER
#else
#define SHARED_PARAMETER __grid_constant__
#endif

/* As a kernel's template argument: the type is read from its parameters. Common types get kernels
 * of their own, in which the formulas fold down to a few instructions. */
constexpr auto ANY_TYPE = static_cast<sparsehist_type>(0);

constexpr unsigned WARP_LANES = 32;

/* A grid has a row of thread blocks for each page. */
__device__ inline uint32_t this_page()
{
    return blockIdx.y;
}

__device__ inline uint32_t thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline uint32_t thread_count()
{
    return gridDim.x * blockDim.x;
}

__device__ inline uint8_t *address_of(const Pixels &pixels, uint32_t pixel, uint32_t channel)
{
    return pixels.data + this_page() * pixels.page_stride + pixel * pixels.pixel_stride +
           channel * pixels.channel_stride;
}

__device__ inline uint64_t load_sample(sparsehist_type type, const Pixels &pixels, uint32_t pixel,
                                       uint32_t channel)
{
    return entry_of(type, address_of(pixels, pixel, channel), 0);
}

__device__ inline bool is_masked(const Pixels &mask, uint32_t pixel)
{
    return mask.data != nullptr && *address_of(mask, pixel, 0) == 0;
}

__device__ inline void store_at(sparsehist_type type, void *address, uint64_t sample)
{
    switch (type_bytes(type)) {
    case 1:
        *static_cast<uint8_t *>(address) = static_cast<uint8_t>(sample);
        break;
    case 2:
        *static_cast<uint16_t *>(address) = static_cast<uint16_t>(sample);
        break;
    case 4:
        *static_cast<uint32_t *>(address) = static_cast<uint32_t>(sample);
        break;
    default:
        *static_cast<uint64_t *>(address) = sample;
    }
}

#endif
