#include "mix.h"

#include <babl/babl.h>
#include <glib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `sample` is a type
#define DEFINE_INTEGER_MIX(name, sample, real)                                            \
    static void name(sample *original, const sample *result, size_t count, real amount)   \
    {                                                                                     \
        for (size_t i = 0; i < count; i++) {                                              \
            const real from = (real)original[i];                                          \
            original[i] = (sample)(from + ((real)result[i] - from) * amount + (real)0.5); \
        }                                                                                 \
    }

#define DEFINE_FLOAT_MIX(name, sample)                                                    \
    static void name(sample *original, const sample *result, size_t count, double amount) \
    {                                                                                     \
        for (size_t i = 0; i < count; i++)                                                \
            if (original[i] < result[i] || original[i] > result[i])                       \
                original[i] = (sample)((1 - amount) * original[i] + amount * result[i]);  \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_INTEGER_MIX(mix_u8, uint8_t, float)
DEFINE_INTEGER_MIX(mix_u16, uint16_t, double)
DEFINE_INTEGER_MIX(mix_u32, uint32_t, double)
DEFINE_FLOAT_MIX(mix_floats, float)
DEFINE_FLOAT_MIX(mix_doubles, double)

static void mix_halves(uint16_t *original, const uint16_t *result, size_t count, double amount)
{
    enum {
        RUN = 1024
    };
    const Babl *widen = babl_fish(babl_format("Y half"), babl_format("Y float"));
    const Babl *narrow = babl_fish(babl_format("Y float"), babl_format("Y half"));
    float from[RUN];
    float to[RUN];
    uint16_t mixed[RUN];

    for (size_t start = 0; start < count; start += RUN) {
        const size_t run = MIN(RUN, count - start);
        babl_process(widen, original + start, from, (long)run);
        babl_process(widen, result + start, to, (long)run);
        mix_floats(from, to, run, amount);
        babl_process(narrow, from, mixed, (long)run);
        for (size_t i = 0; i < run; i++)
            if (original[start + i] != result[start + i])
                original[start + i] = mixed[i];
    }
}

void mix_samples(sparsehist_type type, void *original, const void *result, size_t count,
                 double amount)
{
    if (type == SPARSEHIST_U8)
        mix_u8(original, result, count, (float)amount);
    else if (type == SPARSEHIST_U16)
        mix_u16(original, result, count, amount);
    else if (type == SPARSEHIST_U32)
        mix_u32(original, result, count, amount);
    else if (type == SPARSEHIST_F16)
        mix_halves(original, result, count, amount);
    else if (type == SPARSEHIST_F32)
        mix_floats(original, result, count, amount);
    else
        mix_doubles(original, result, count, amount);
}
