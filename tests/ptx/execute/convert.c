/* Conversions between types. */
#include "real.h"

#include <float.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any source exactly");

static long double exact_value(struct type type, uint64_t bits)
{
    if (type.kind == REAL)
        return as_real(type, bits);
    if (type.kind == SIGNED)
        return (long double)(int64_t)widen(type, bits);
    return (long double)widen(type, bits);
}

static uint64_t clamped_integer(const struct instruction *in, long double value)
{
    struct type type = in->type;
    uint64_t top_bit = (uint64_t)1 << (type.bits - 1);
    if (isnan(value))
        return type.bits == 64 || in->source_type.bits == 64 ? widen(type, top_bit) : 0;
    uint64_t lowest = type.kind == SIGNED ? -top_bit : 0;
    uint64_t highest = lowest + low_bits(type.bits);
    if (value <= exact_value(type, lowest))
        return lowest;
    if (value >= exact_value(type, highest))
        return highest;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t converted(const struct instruction *in, uint64_t bits)
{
    long double value = in->rounds_to_integer ? nearbyint(as_real(in->source_type, bits))
                                              : exact_value(in->source_type, bits);
    if (in->type.kind != REAL)
        return clamped_integer(in, value);
    return in->type.bits == 32 ? float_bits((float)value) : double_bits((double)value);
}

LANEWISE(convert_integer, widen(type, widen(in->source_type, a)))
LANEWISE(convert_real, converted(in, a))

static void convert(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    if (in->type.kind == REAL || in->source_type.kind == REAL)
        run_rounded(convert_real, warp, in, lanes);
    else
        convert_integer(warp, in, lanes);
}

const struct opcode ptx_convert_opcodes[] = {
    {"cvt", NUMBER, FORM_VALUE, convert},
    {0},
};
