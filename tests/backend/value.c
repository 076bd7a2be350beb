#include "value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool is_float(sparsehist_type type)
{
    return sparsehist_type_name(type)[0] == 'f';
}

bool is_signed(sparsehist_type type)
{
    return sparsehist_type_name(type)[0] == 'i';
}

value highest(sparsehist_type type)
{
    if (is_float(type))
        return type == SPARSEHIST_F16 ? 65504 : type == SPARSEHIST_F32 ? FLT_MAX : DBL_MAX;
    return (value)(UINT64_MAX >> (64 - 8 * sparsehist_type_size(type) + is_signed(type)));
}

value lowest(sparsehist_type type)
{
    if (is_float(type))
        return -highest(type);
    return is_signed(type) ? -highest(type) - 1 : 0;
}

static value value_of_half(unsigned half)
{
    int exponent = (int)(half >> 10 & 31);
    unsigned fraction = half & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return half >> 15 ? -size : size;
}

static uint16_t half_of_value(double number)
{
    unsigned sign = signbit(number) ? 0x8000 : 0;
    double size = fabs(number);
    if (isnan(number))
        return 0x7e00;
    if (size >= 65536)
        return (uint16_t)(sign | 0x7c00);
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    int units = (int)nearbyint(ldexp(size, 10 - exponent));
    return (uint16_t)(sign | (unsigned)((exponent + 14) * 1024 + units));
}

union sample {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
};

value value_load(sparsehist_type type, const void *sample)
{
    union sample as = {.u64 = 0};
    size_t size = sparsehist_type_size(type);
    memcpy(&as, sample, size);
    if (is_float(type))
        return size == 2 ? value_of_half(as.u16) : size == 4 ? as.f32 : as.f64;
    value number = (value)(size == 1 ? as.u8 : size == 2 ? as.u16 : size == 4 ? as.u32 : as.u64);
    return number > highest(type) ? number + 2 * lowest(type) : number;
}

void value_store(sparsehist_type type, void *sample, value number)
{
    union sample as;
    size_t size = sparsehist_type_size(type);
    if (type == SPARSEHIST_F16) {
        as.u16 = half_of_value((double)number);
    } else if (type == SPARSEHIST_F32) {
        as.f32 = isnan(number) ? NAN : (float)(double)number;
    } else if (type == SPARSEHIST_F64) {
        as.f64 = isnan(number) ? NAN : (double)number;
    } else {
        uint64_t bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
        as = size == 1   ? (union sample){.u8 = (uint8_t)bits}
             : size == 2 ? (union sample){.u16 = (uint16_t)bits}
             : size == 4 ? (union sample){.u32 = (uint32_t)bits}
                         : (union sample){.u64 = bits};
    }
    memcpy(sample, &as, size);
}

value rounded_to(sparsehist_type type, value number)
{
    union sample sample;
    value_store(type, &sample, number);
    return value_load(type, &sample);
}

value next_value(sparsehist_type type, value number, int direction)
{
    if (type == SPARSEHIST_F64)
        return nextafter((double)number, direction > 0 ? INFINITY : -INFINITY);
    if (type == SPARSEHIST_F32)
        return nextafterf((float)number, direction > 0 ? INFINITY : -INFINITY);
    if (type != SPARSEHIST_F16)
        return number + direction;
    if (number == 0)
        return direction * 0x1p-24;
    unsigned half = half_of_value((double)number);
    return value_of_half((number > 0) == (direction > 0) ? half + 1 : half - 1);
}

value value_of_number(sparsehist_number number)
{
    switch (number.kind) {
    case SPARSEHIST_NUMBER_UNSIGNED:
        return (value)number.as.u;
    case SPARSEHIST_NUMBER_SIGNED:
        return (value)number.as.i;
    case SPARSEHIST_NUMBER_FLOAT:
        return number.as.f;
    default:
        return NAN;
    }
}

sparsehist_number number_of_value(sparsehist_type type, value number)
{
    if (is_float(type))
        return (sparsehist_number){.kind = SPARSEHIST_NUMBER_FLOAT, .as.f = (double)number};
    if (number < 0)
        return (sparsehist_number){.kind = SPARSEHIST_NUMBER_SIGNED, .as.i = (int64_t)number};
    return (sparsehist_number){.kind = SPARSEHIST_NUMBER_UNSIGNED, .as.u = (uint64_t)number};
}

void *allocate(size_t items, size_t item_size)
{
    void *memory = calloc(items ? items : 1, item_size);
    if (!memory) {
        (void)fputs("the test is out of memory\n", stderr);
        abort();
    }
    return memory;
}
