/* Every vector kernel against its portable twin, at every length around its vector sizes. Arrays
 * end at a page that cannot be touched, so a kernel that goes beyond them crashes. */
#include "../backend/random.h"
#include "base/raw.h"
#include "cpu/simd/kernels.h"
#include "expect.h"

#include <math.h>
#include <sys/mman.h>

#define MAX_ITEMS 200
#define ROOM ((size_t)1 << 16) /* a multiple of any page size */

enum area {
    INPUT,
    TABLE,
    EXPECTED,
    FOUND,
    AREAS
};

static uint8_t *area_ends[AREAS];
static uint64_t seed;

static int map_areas(void **state)
{
    (void)state;
    for (unsigned area = 0; area < AREAS; area++) {
        uint8_t *start = mmap(NULL, 2 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED || mprotect(start, ROOM, PROT_READ | PROT_WRITE) != 0)
            return 1;
        area_ends[area] = start + ROOM;
    }
    return 0;
}

/* The last bytes of an area: random, with many at the ends and in the middle of their range. */
static void *noise(enum area area, size_t bytes)
{
    static const uint8_t edges[] = {0, 0, 0, 0x7f, 0x80, 0xff};
    uint8_t *start = area_ends[area] - bytes;
    for (size_t i = 0; i < bytes; i++)
        start[i] = one_in(&seed, 2) ? edges[random_below(&seed, 6)] : (uint8_t)random_bits(&seed);
    return start;
}

static void compare_u8_keys(const struct kernels *kernels, size_t count)
{
    static const struct key_spec specs[] = {
        {SPARSEHIST_U8, KEY_LUMA, 3, .channels = {0, 1, 2}},
        {SPARSEHIST_U8, KEY_LUMA, 3, .channels = {2, 1, 0}},
        {SPARSEHIST_U8, KEY_VALUE, 3, .channels = {0, 1, 2}},
        {SPARSEHIST_U8, KEY_PACKED, 2, .channels = {0, 2}},
        {SPARSEHIST_U8, KEY_PACKED, 3, .channels = {0, 1, 2}},
        {SPARSEHIST_U8, KEY_PACKED, 3, .channels = {1, 2, 3}},
        {SPARSEHIST_U8, KEY_PACKED, 4, .channels = {0, 1, 2, 3}},
    };
    for (const struct key_spec *spec = specs; spec < specs + LENGTH(specs); spec++) {
        unsigned fewest = spec->channels[spec->parts - 1] == 3 ? 4 : 3;
        for (unsigned channels = fewest; channels <= 4; channels++) {
            const uint8_t *pixels = noise(INPUT, count * channels);
            uint32_t *expected = noise(EXPECTED, count * 4);
            uint32_t *found = noise(FOUND, count * 4);
            portable_kernels.keys_of_u8_pixels(spec, pixels, channels, count, expected);
            kernels->keys_of_u8_pixels(spec, pixels, channels, count, found);
            assert_memory_equal(found, expected, count * 4);
        }
    }
}

static void compare_u16_keys(const struct kernels *kernels, size_t count)
{
    const uint8_t *pixels = noise(INPUT, count * 6);
    uint64_t *expected = noise(EXPECTED, count * 8);
    uint64_t *found = noise(FOUND, count * 8);
    portable_kernels.keys_of_u16_triples(pixels, count, expected);
    kernels->keys_of_u16_triples(pixels, count, found);
    assert_memory_equal(found, expected, count * 8);
}

static void compare_32_bit_keys(const struct kernels *kernels, size_t count)
{
    static const sparsehist_type types[] = {SPARSEHIST_U32, SPARSEHIST_I32, SPARSEHIST_F32};
    static const uint32_t special[] = {0, 0x80000000, 0x7f800000, 0xff800000, 0x7f800001, ~0U};
    for (size_t trial = 0; trial < 2 * LENGTH(types) * LENGTH(special); trial++) {
        sparsehist_type type = types[trial / 2 % LENGTH(types)];
        uint32_t planted = special[trial / 2 / LENGTH(types)];
        uint32_t *samples = noise(INPUT, count * 4);
        for (size_t i = 0; i < count; i++)
            samples[i] = (samples[i] & ~(1U << 23)) | 2; /* finite, and none of the above */
        if (count > 0)
            samples[random_below(&seed, count)] = planted;
        struct nodata nodata = {trial % 2, key_of_sample(type, 0)};
        uint32_t *expected = noise(EXPECTED, count * 4);
        uint32_t *found = noise(FOUND, count * 4);
        const uint8_t *bytes = (const uint8_t *)samples;
        assert_int_equal(
            kernels->keys_of_32_bit_samples(type, nodata, bytes, count, found),
            portable_kernels.keys_of_32_bit_samples(type, nodata, bytes, count, expected));
        assert_memory_equal(found, expected, count * 4);
    }
}

static void compare_ranges(const struct kernels *kernels, size_t count)
{
    for (unsigned key_bytes = 4; count > 0 && key_bytes <= 8; key_bytes += 4) {
        const void *keys = noise(INPUT, count * key_bytes);
        struct key_range expected = portable_kernels.key_range(key_bytes, keys, count);
        struct key_range found = kernels->key_range(key_bytes, keys, count);
        assert_memory_equal(&found, &expected, sizeof found);
    }
}

static void compare_slots(const struct kernels *kernels, size_t count)
{
    for (unsigned key_bytes = 4; key_bytes <= 8; key_bytes += 4) {
        struct key_range range = portable_kernels.key_range(key_bytes, noise(TABLE, 16), 2);
        const void *keys = noise(INPUT, count * key_bytes);
        uint16_t *expected = noise(EXPECTED, count * 2);
        uint16_t *found = noise(FOUND, count * 2);
        unsigned shift = 8 * key_bytes - 16;
        portable_kernels.slots_of_keys(range, shift, key_bytes, keys, count, expected);
        kernels->slots_of_keys(range, shift, key_bytes, keys, count, found);
        assert_memory_equal(found, expected, count * 2);
    }
}

static void compare_drains(const struct kernels *kernels, size_t count)
{
    for (uint32_t sparseness = 1; sparseness <= 32; sparseness *= 2) {
        uint32_t *table = noise(TABLE, count * 4);
        for (size_t i = 0; i < count; i++)
            table[i] *= one_in(&seed, sparseness);
        uint32_t *twin = memcpy(noise(INPUT, count * 4), table, count * 4);
        uint64_t rows[2][MAX_ITEMS + 1 + DRAIN_SLACK] = {0};
        size_t room = (count + 1 + DRAIN_SLACK) * 8;
        struct key_counts expected = {rows[0], rows[1], .distinct = 1};
        struct key_counts found = {noise(EXPECTED, room), noise(FOUND, room), .distinct = 1};
        portable_kernels.drain_table(twin, count, UINT64_MAX - count, &expected);
        kernels->drain_table(table, count, UINT64_MAX - count, &found);
        assert_int_equal(found.distinct, expected.distinct);
        assert_memory_equal(found.keys + 1, expected.keys + 1, (found.distinct - 1) * 8);
        assert_memory_equal(found.counts + 1, expected.counts + 1, (found.distinct - 1) * 8);
        assert_memory_equal(table, twin, count * 4);
    }
}

static void compare_look_ups(const struct kernels *kernels, size_t count)
{
    const void *table = noise(TABLE, 256);
    uint8_t *in_place = noise(FOUND, count);
    uint8_t *expected = noise(EXPECTED, count);
    portable_kernels.look_up_8(table, in_place, count, expected);
    kernels->look_up_8(table, in_place, count, in_place);
    assert_memory_equal(in_place, expected, count);
}

static void compare_scaling(const struct kernels *kernels, size_t count)
{
    uint32_t gains[256];
    for (uint32_t before = 0; before < 256; before++)
        gains[before] = gain_between(before, random_below(&seed, 256));
    for (unsigned channels = 3; channels <= 4; channels++) {
        uint8_t *in_place = noise(FOUND, count * channels);
        uint8_t *expected = noise(EXPECTED, count * channels);
        portable_kernels.scale_u8_pixels(gains, in_place, channels, count, expected);
        kernels->scale_u8_pixels(gains, in_place, channels, count, in_place);
        assert_memory_equal(in_place, expected, count * channels);
    }
}

static void compare_triples(const struct kernels *kernels, size_t count)
{
    const uint8_t *all = noise(TABLE, 768);
    const uint8_t *const tables[] = {all, all + 256, all + 512};
    uint8_t *in_place = noise(FOUND, count * 3);
    uint8_t *expected = noise(EXPECTED, count * 3);
    portable_kernels.look_up_triples(tables, in_place, count, expected);
    kernels->look_up_triples(tables, in_place, count, in_place);
    assert_memory_equal(in_place, expected, count * 3);
}

/* Both twins come from one source, so here the kernels for packed pixels define the result. */
static void compare_planes(const struct kernels *kernels, size_t count)
{
    static const struct key_spec value = {SPARSEHIST_U8, KEY_VALUE, 3, .channels = {0, 1, 2}};
    uint32_t gains[256];
    for (uint32_t before = 0; before < 256; before++)
        gains[before] = gain_between(before, random_below(&seed, 256));
    uint8_t *pixels = noise(INPUT, count * 3);
    uint8_t *const planes[] = {noise(TABLE, count * 3), area_ends[TABLE] - 2 * count,
                               area_ends[TABLE] - count};
    for (size_t i = 0; i < count * 3; i++)
        planes[i % 3][i / 3] = pixels[i];

    uint32_t *expected = noise(EXPECTED, count * 4);
    uint32_t *found = noise(FOUND, count * 4);
    portable_kernels.keys_of_u8_pixels(&value, pixels, 3, count, expected);
    kernels->values_of_u8_planes((const uint8_t *const *)planes, count, found);
    assert_memory_equal(found, expected, count * 4);

    portable_kernels.scale_u8_pixels(gains, pixels, 3, count, pixels);
    kernels->scale_u8_planes(gains, (const uint8_t *const *)planes, count, planes);
    for (size_t i = 0; i < count * 3; i++)
        assert_int_equal(planes[i % 3][i / 3], pixels[i]);
}

/* Against exact division, since both twins come from one source. */
static void check_deep_scaling(const struct kernels *kernels, size_t count)
{
    static uint16_t table[1 << 16];
    uint16_t(*pixels)[3] = noise(INPUT, count * 6);
    uint16_t(*found)[3] = memcpy(noise(FOUND, count * 6), pixels, count * 6);
    uint32_t *values = noise(EXPECTED, count * 4);
    kernels->values_of_u16_triples((const uint8_t *)pixels, count, values);
    for (size_t i = 0; i < count; i++)
        table[values[i]] = one_in(&seed, 2) ? values[i] / 2 : (uint16_t)random_bits(&seed);
    kernels->scale_u16_triples(table, (const uint8_t *)found, count, (uint8_t *)found);
    for (size_t i = 0; i < count; i++) {
        uint64_t before = 0;
        for (size_t c = 0; c < 3; c++)
            before = pixels[i][c] > before ? pixels[i][c] : before;
        assert_int_equal(values[i], before);
        uint64_t after = table[before];
        for (size_t c = 0; c < 3; c++)
            assert_int_equal(found[i][c],
                             before ? (pixels[i][c] * after + before / 2) / before : after);
    }
}

static void deep_scaling_rounds_as_exact_division_would(void **state)
{
    (void)state;
    for (size_t level = 0; kernel_levels[level].name; level++) {
        const struct kernels *kernels = kernel_levels[level].find();
        for (size_t count = 0; kernels && count <= 1100; count++)
            check_deep_scaling(kernels, count);
    }
}

static void at_every_length(void **state)
{
    void (*const *compare)(const struct kernels *, size_t) = *state;
    size_t levels_run = 0;
    for (size_t level = 1; kernel_levels[level].name; level++) {
        const struct kernels *kernels = kernel_levels[level].find();
        for (size_t count = 0; kernels && count <= MAX_ITEMS; count++)
            (*compare)(kernels, count);
        levels_run += kernels != NULL;
    }
    if (levels_run == 0) {
        print_message("This processor runs only the portable kernels\n");
        skip();
    }
}

static void a_gain_rounds_every_channel_as_exact_division_would(void **state)
{
    (void)state;
    uint8_t pixels[256][3];
    uint32_t gains[256];
    for (uint32_t before = 1; before < 256; before++) {
        for (uint32_t after = 0; after < 256; after++) {
            for (uint32_t channel = 0; channel <= before; channel++)
                memcpy(pixels[channel], (uint8_t[]){channel, before, 0}, 3);
            gains[before] = gain_between(before, after);
            portable_kernels.scale_u8_pixels(gains, (uint8_t *)pixels, 3, before + 1,
                                             (uint8_t *)pixels);
            for (uint32_t channel = 0; channel <= before; channel++)
                assert_int_equal(pixels[channel][0], (2 * channel * after + before) / (2 * before));
        }
    }
}

/* These three are held to the formulas for one pixel. */
static void check_tone(const struct kernels *kernels, sparsehist_type type, unsigned step,
                       size_t count)
{
    const size_t bytes = type_bytes(type), size = count * bytes * (step == 4 ? 4 : 3);
    const double last = (double)type_last_key(type);
    const struct tone tone = {0, 1 / (last * 0.8), last, 1 / last, last};
    const uint8_t *in = noise(INPUT, size);
    uint8_t *out = memcpy(noise(FOUND, size), in, size);
    uint32_t *lumas = noise(EXPECTED, count * 4);
    struct tone_job job = {narrow_tone_of(&tone), .before = lumas, noise(TABLE, count * bytes)};
    const size_t apart = step == 1 ? count : 1;
    for (size_t c = 0; c < 3; c++)
        job.in[c] = job.out[c] = out + c * apart * bytes;
    const bool is_bgr = count % 2;
    kernels->luma_of_pixels(type, step, is_bgr, job.in, count, lumas);
    kernels->tone_pixels(type, step, &job, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t pixel[3];
        for (size_t c = 0; c < 3; c++)
            pixel[c] = raw_get(bytes, in, i * step + c * apart);
        const uint64_t rgb[3] = {pixel[is_bgr ? 2 : 0], pixel[1], pixel[is_bgr ? 0 : 2]};
        assert_int_equal(lumas[i], luma_key(type, rgb));
        tone_rgb(type, type, &tone, pixel, lumas[i], raw_get(bytes, job.after, i));
        for (size_t c = 0; c < 3; c++)
            assert_int_equal(raw_get(bytes, out, i * step + c * apart), pixel[c]);
        if (step == 4)
            assert_int_equal(raw_get(bytes, out, 4 * i + 3), raw_get(bytes, in, 4 * i + 3));
    }
}

static void check_mix(const struct kernels *kernels, sparsehist_type type, size_t count)
{
    const size_t bytes = type_bytes(type);
    const uint8_t *from = noise(INPUT, count * bytes), *to = noise(TABLE, count * bytes);
    uint8_t *out = noise(FOUND, count * bytes);
    kernels->mix_samples(type, 0.7, from, to, count, out);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(raw_get(bytes, out, i),
                         mix_levels(type, 0.7, raw_get(bytes, from, i), raw_get(bytes, to, i)));
}

static void the_transfer_function_is_srgbs(void **state)
{
    (void)state;
    const double given[] = {-2, 0, 1e-3, 0.0031308, 0.01, 0.04045, 0.18, 0.5, 0.999, 1, 7, 1e30};
    for (size_t level = 0; kernel_levels[level].name; level++) {
        const struct kernels *kernels = kernel_levels[level].find();
        for (int encodes = 0; kernels && encodes < 2; encodes++) {
            double found[LENGTH(given)];
            kernels->transfer_shares(encodes, memcpy(found, given, sizeof given), LENGTH(given));
            for (size_t i = 0; i < LENGTH(given); i++) {
                double x = given[i];
                double exact = encodes
                                   ? (x > 0.0031308 ? 1.055 * pow(x, 1 / 2.4) - 0.055 : 12.92 * x)
                               : x > 0.04045 ? pow((x + 0.055) / 1.055, 2.4)
                                             : x / 12.92;
                assert_true(fabs(found[i] - exact) <= 1e-12 * fabs(exact));
                assert_true(found[i] == apply_transfer(encodes, x) && (x != 1 || found[i] == 1));
            }
        }
    }
}

static void luma_tone_and_mixing_follow_their_formulas(void **state)
{
    (void)state;
    for (size_t level = 0; kernel_levels[level].name; level++) {
        const struct kernels *kernels = kernel_levels[level].find();
        for (size_t count = 0; kernels && count <= 600; count += 1 + count / 70) {
            for (sparsehist_type type = SPARSEHIST_U8; type <= SPARSEHIST_U16; type += 2) {
                check_tone(kernels, type, 1, count);
                check_tone(kernels, type, 3, count);
                check_tone(kernels, type, 4, count);
                check_mix(kernels, type, count);
            }
        }
    }
}

#define COMPARISON(function)                                                                \
    {                                                                                       \
#function, at_every_length, NULL, NULL, &(void (*)(const struct kernels *, size_t)) \
        {                                                                                   \
            function                                                                        \
        }                                                                                   \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        COMPARISON(compare_u8_keys),
        COMPARISON(compare_u16_keys),
        COMPARISON(compare_32_bit_keys),
        COMPARISON(compare_ranges),
        COMPARISON(compare_slots),
        COMPARISON(compare_drains),
        COMPARISON(compare_look_ups),
        COMPARISON(compare_triples),
        COMPARISON(compare_scaling),
        COMPARISON(compare_planes),
        cmocka_unit_test(a_gain_rounds_every_channel_as_exact_division_would),
        cmocka_unit_test(luma_tone_and_mixing_follow_their_formulas),
        cmocka_unit_test(the_transfer_function_is_srgbs),
        cmocka_unit_test(deep_scaling_rounds_as_exact_division_would),
    };
    return cmocka_run_group_tests(tests, map_areas, NULL);
}
