/* Floats in registers. The host's IEEE arithmetic does the work, in the instruction's rounding. */
#ifndef PTX_REAL_H
#define PTX_REAL_H

#include "machine.h"

#include <fenv.h>
#include <math.h>

static inline float as_float(uint64_t bits)
{
    uint32_t narrow = (uint32_t)bits;
    float value;
    memcpy(&value, &narrow, sizeof value);
    return value;
}

static inline double as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double as_real(struct type type, uint64_t bits)
{
    return type.bits == 32 ? as_float(bits) : as_double(bits);
}

/* Single precision has one NaN on a GPU, whatever went in. */
static inline uint64_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7fffffff : bits;
}

static inline uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* `run` is volatile so that its arithmetic cannot be inlined and moved out of the mode. */
static inline void run_rounded(handler *volatile run, struct warp *warp,
                               const struct instruction *in, lane_mask lanes)
{
    int host_rounding = fegetround();
    if (in->rounding != host_rounding)
        fesetround(in->rounding);
    run(warp, in, lanes);
    if (in->rounding != host_rounding)
        fesetround(host_rounding);
}

#endif
