#include "sample.h"

#include <math.h>
#include <string.h>

#include "base/half.h"
#include "bytes.h"

#define HALF_NAN 0x7e00

double sample_as_double(sparsehist_type type, const uint8_t *sample)
{
    float narrow;
    double wide;
    unsigned size = (unsigned)sparsehist_type_size(type);
    switch (type) {
    case SPARSEHIST_U8:
        return *sample;
    case SPARSEHIST_F16:
        return double_of_half(number_load(sample, size, IS_BIG_ENDIAN));
    case SPARSEHIST_F32:
        memcpy(&narrow, sample, sizeof narrow);
        return narrow;
    case SPARSEHIST_F64:
        memcpy(&wide, sample, sizeof wide);
        return wide;
    default:
        break;
    }
    uint64_t bits = number_load(sample, size, IS_BIG_ENDIAN);
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return type_is_signed(type) ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

void sample_store_float(sparsehist_type type, double value, uint8_t *sample)
{
    float narrow = (float)value;
    if (type == SPARSEHIST_F16)
        number_store(sample, isnan(value) ? HALF_NAN : half_of_double(value), 2, IS_BIG_ENDIAN);
    else if (type == SPARSEHIST_F32)
        memcpy(sample, &narrow, sizeof narrow);
    else
        memcpy(sample, &value, sizeof value);
}

bool sample_from_number(sparsehist_type type, sparsehist_number number, uint8_t *sample)
{
    if (number.kind == SPARSEHIST_NUMBER_NONE)
        return false;
    bool is_float = number.kind == SPARSEHIST_NUMBER_FLOAT;
    __extension__ __int128 whole = number.as.u;
    if (number.kind == SPARSEHIST_NUMBER_SIGNED)
        whole = number.as.i;
    if (type_is_float(type)) {
        sample_store_float(type, is_float ? number.as.f : (double)whole, sample);
        return true;
    }
    if (is_float && !(fabs(number.as.f) <= 0x1p64 && number.as.f == floor(number.as.f)))
        return false;
    whole = is_float ? __extension__(__int128) number.as.f : whole;
    unsigned size = (unsigned)sparsehist_type_size(type);
    __extension__ __int128 values = (__int128)1 << 8 * size;
    __extension__ __int128 lowest = type_is_signed(type) ? -values / 2 : 0;
    if (whole < lowest || whole >= lowest + values)
        return false;
    number_store(sample, (uint64_t)whole, size, IS_BIG_ENDIAN);
    return true;
}
