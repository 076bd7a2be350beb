/* The kernels for u8 RGB that lies in three planes, as in PyTorch. Compilers vectorise these loops,
 * so each instruction set compiles this one source. */
#ifndef SPARSEHIST_CPU_PLANES_H
#define SPARSEHIST_CPU_PLANES_H

#include "kernels.h"

#define PLANE_BATCH 256

static inline void values_of_u8_planes(const uint8_t *const planes[3], size_t count,
                                       uint32_t *restrict keys)
{
    const uint8_t *a = planes[0], *b = planes[1], *c = planes[2];
    for (size_t i = 0; i < count; i++) {
        uint8_t larger = a[i] > b[i] ? a[i] : b[i];
        keys[i] = larger > c[i] ? larger : c[i];
    }
}

static inline void scale_u8_planes(const uint32_t gains[256], const uint8_t *const in[3],
                                   size_t count, uint8_t *const out[3])
{
    for (size_t done = 0; done < count; done += PLANE_BATCH) {
        size_t size = count - done < PLANE_BATCH ? count - done : PLANE_BATCH;
        const uint8_t *const planes[3] = {in[0] + done, in[1] + done, in[2] + done};
        uint32_t values[PLANE_BATCH];
        uint32_t factors[PLANE_BATCH];
        values_of_u8_planes(planes, size, values);
        for (size_t i = 0; i < size; i++)
            factors[i] = gains[values[i]];
        for (unsigned c = 0; c < 3; c++) {
            const uint8_t *from = planes[c];
            uint8_t *to = out[c] + done;
            for (size_t i = 0; i < size; i++)
                to[i] = (uint8_t)(((from[i] + !values[i]) * factors[i] + (1 << (GAIN_BITS - 1))) >>
                                  GAIN_BITS);
        }
    }
}

#endif
