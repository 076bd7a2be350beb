/* What the kernels share: their place in the grid, and access to samples. */
#ifndef SPARSEHIST_CUDA_KERNEL_CUH
#define SPARSEHIST_CUDA_KERNEL_CUH

#include "pixels.h"
#include "tuning.h"

/* Spares each thread a copy of a parameter whose address is taken, on cards that can. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define SHARED_PARAMETER
#else
#define SHARED_PARAMETER __grid_constant__
#endif

/* As a kernel's template argument: the type is read from its parameters. Common types get kernels
 * of their own, in which the rules fold down to a few instructions. */
constexpr auto ANY_TYPE = static_cast<sparsehist_type>(0);

__device__ inline uint32_t thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline uint32_t thread_count()
{
    return gridDim.x * blockDim.x;
}

__device__ inline size_t sample_index(const Pixels &pixels, uint32_t pixel, uint32_t channel)
{
    return size_t{pixel} * pixels.pixel_stride + size_t{channel} * pixels.channel_stride;
}

__device__ inline uint64_t load_sample(sparsehist_type type, const Pixels &pixels, uint32_t pixel,
                                       uint32_t channel)
{
    size_t index = sample_index(pixels, pixel, channel);
    switch (type_bytes(type)) {
    case 1:
        return static_cast<const uint8_t *>(pixels.data)[index];
    case 2:
        return static_cast<const uint16_t *>(pixels.data)[index];
    case 4:
        return static_cast<const uint32_t *>(pixels.data)[index];
    default:
        return static_cast<const uint64_t *>(pixels.data)[index];
    }
}

__device__ inline void store_sample(sparsehist_type type, const Pixels &pixels, uint32_t pixel,
                                    uint32_t channel, uint64_t sample)
{
    size_t index = sample_index(pixels, pixel, channel);
    switch (type_bytes(type)) {
    case 1:
        static_cast<uint8_t *>(pixels.data)[index] = static_cast<uint8_t>(sample);
        break;
    case 2:
        static_cast<uint16_t *>(pixels.data)[index] = static_cast<uint16_t>(sample);
        break;
    case 4:
        static_cast<uint32_t *>(pixels.data)[index] = static_cast<uint32_t>(sample);
        break;
    default:
        static_cast<uint64_t *>(pixels.data)[index] = sample;
    }
}

#endif
