#include "image/type.h"

size_t sparsehist_type_size(sparsehist_type type)
{
    return type_exists(type) ? type_bytes(type) : 0;
}

const char *sparsehist_type_name(sparsehist_type type)
{
    static const char *const names[] = {"u8",  "i8",  "u16", "i16", "u32", "i32",
                                        "u64", "i64", "f16", "f32", "f64"};
    return type_exists(type) ? names[type - SPARSEHIST_U8] : NULL;
}

sparsehist_number number_of_key(sparsehist_type type, uint64_t key)
{
    if (type_is_float(type)) {
        double value = double_of_sample(type, sample_of_key(type, key));
        return (sparsehist_number){.kind = SPARSEHIST_NUMBER_FLOAT, .as.f = value};
    }
    if (type_is_signed(type)) {
        int64_t value = (int64_t)(key - type_sign_bit(type));
        return (sparsehist_number){.kind = SPARSEHIST_NUMBER_SIGNED, .as.i = value};
    }
    return (sparsehist_number){.kind = SPARSEHIST_NUMBER_UNSIGNED, .as.u = key};
}

static struct nodata float_nodata(sparsehist_type type, sparsehist_number number)
{
    double value = number_as_double(number);
    if (sample_is_nan(SPARSEHIST_F64, bits_of_double(value)))
        return (struct nodata){0};
    return (struct nodata){true, key_of_sample(type, sample_of_double(type, value))};
}

static struct nodata integer_nodata(sparsehist_type type, sparsehist_number number)
{
    bool is_float = number.kind == SPARSEHIST_NUMBER_FLOAT;
    if (is_float && !(number.as.f >= -0x1p63 && number.as.f < 0x1p64))
        return (struct nodata){0};
    int128 whole = number_as_integer(number);
    if (is_float && (double)whole != number.as.f)
        return (struct nodata){0};
    if (type_is_signed(type))
        whole += type_sign_bit(type);
    if (whole < 0 || whole > type_last_key(type))
        return (struct nodata){0};
    return (struct nodata){true, (uint64_t)whole};
}

struct nodata nodata_of_number(sparsehist_type type, sparsehist_number number)
{
    if (number.kind == SPARSEHIST_NUMBER_NONE)
        return (struct nodata){0};
    return type_is_float(type) ? float_nodata(type, number) : integer_nodata(type, number);
}

struct nodata nodata_in_type(sparsehist_type from, struct nodata nodata, sparsehist_type to)
{
    if (!nodata.present)
        return nodata;
    struct nodata there = nodata_of_number(to, number_of_key(from, nodata.key));
    if (!there.present)
        return there;
    struct nodata back = nodata_of_number(from, number_of_key(to, there.key));
    return back.present && back.key == nodata.key ? there : (struct nodata){0};
}
