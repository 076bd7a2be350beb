/* The kernels that compilers vectorise by themselves. Each instruction set compiles this source. */
#ifndef SPARSEHIST_CPU_SIMD_LOOPS_H
#define SPARSEHIST_CPU_SIMD_LOOPS_H

#include "base/raw.h"
#include "cpu/simd/kernels.h"

#define LOOP_BATCH 256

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
    for (size_t done = 0; done < count; done += LOOP_BATCH) {
        size_t size = count - done < LOOP_BATCH ? count - done : LOOP_BATCH;
        const uint8_t *const planes[3] = {in[0] + done, in[1] + done, in[2] + done};
        uint32_t values[LOOP_BATCH];
        uint32_t factors[LOOP_BATCH];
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

static inline void values_of_u16_triples(const uint8_t *restrict pixels, size_t count,
                                         uint32_t *restrict keys)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t rgb[3];
        for (size_t c = 0; c < 3; c++)
            rgb[c] = (uint16_t)raw_get(2, pixels, 3 * i + c);
        uint16_t larger = rgb[0] > rgb[1] ? rgb[0] : rgb[1];
        keys[i] = larger > rgb[2] ? larger : rgb[2];
    }
}

/* A float's quotient errs by under 1/64, so cut to a whole number it is the rounded result or one
 * less. The remainder tells which. */
static inline void scale_u16_triples(const uint16_t *table, const uint8_t *in, size_t count,
                                     uint8_t *out)
{
    for (size_t batch; count > 0; count -= batch, in += 6 * batch, out += 6 * batch) {
        batch = count < LOOP_BATCH ? count : LOOP_BATCH;
        uint32_t before[LOOP_BATCH];
        uint32_t after[LOOP_BATCH];
        uint16_t scaled[3 * LOOP_BATCH];
        values_of_u16_triples(in, batch, before);
        for (size_t i = 0; i < batch; i++)
            after[i] = table[before[i]];
        for (size_t i = 0; i < batch; i++) {
            uint32_t is_black = before[i] == 0;
            int32_t value = (int32_t)(before[i] + is_black);
            float gain = (float)(int32_t)after[i] / (float)value;
            for (size_t c = 0; c < 3; c++) {
                uint32_t channel = (uint16_t)raw_get(2, in, 3 * i + c) + is_black;
                int32_t guess = (int32_t)((float)(int32_t)channel * gain);
                int32_t rest = (int32_t)(channel * after[i] - (uint32_t)guess * (uint32_t)value);
                scaled[3 * i + c] = (uint16_t)(guess + (2 * rest >= value));
            }
        }
        memcpy(out, scaled, 6 * batch);
    }
}

static inline void places_in_cube(uint32_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t key = keys[i];
        keys[i] = (key & 0xf80007) | (key << 3 & 0x7c000) | (key << 6 & 0x3e00) |
                  (key >> 10 & 0x1c0) | (key >> 5 & 0x38);
    }
}

#endif
