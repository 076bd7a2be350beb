/* Sends each span to the fastest loop that suits it. */
#include "cpu/apply/apply.h"

#include "base/thread.h"
#include "cpu/count/extract.h"
#include "cpu/cpu.h"

#define MIN_BYTES_PER_WORKER ((uint64_t)1 << 19)
#define READ_AHEAD 2048
#define MAX_CHANNELS_MIXED_AT_ONCE 4

enum fast_path {
    FAST_PATH_NONE,
    FAST_PATH_ONE_LUT,     /* packed samples of one size that all use the same LUT */
    FAST_PATH_TRIPLES,     /* packed pixels of three bytes, each with its LUT */
    FAST_PATH_DEEP_VALUE,  /* packed u16 RGB, by value */
    FAST_PATH_TONE,        /* u8 or u16 RGB, packed or in planes */
    FAST_PATH_GAINS,       /* packed u8 RGB or RGBA, by value */
    FAST_PATH_PLANE_GAINS, /* u8 RGB in planes, by value */
};

struct mapper {
    const struct kernels *kernels;
    const struct mapping *mapping;
    const struct block *block;
    uint32_t worker_count;
    enum fast_path fast_path;
    uint32_t gains[256];
};

static bool has_one_lut(const struct mapping *mapping)
{
    bool same = mapping->curves->form == CURVE_LUT && mapping->channels == mapping->curve_count;
    for (uint32_t c = 1; same && c < mapping->curve_count; c++)
        same = mapping->curves[c].lut == mapping->curves->lut;
    return same;
}

static bool has_three_luts(const struct mapping *mapping)
{
    const struct channel_curve *curves = mapping->curves;
    return mapping->channels == 3 && mapping->curve_count == 3 && curves[0].lut && curves[1].lut &&
           curves[2].lut;
}

static bool is_plain(const struct mapping *mapping)
{
    return (mapping->input == SPARSEHIST_U8 || mapping->input == SPARSEHIST_U16) &&
           !mapping->rescales && !mapping->output_nodata.present && !mapping->transfer;
}

static enum fast_path find_fast_path(const struct mapping *mapping, const struct block *block)
{
    unsigned bytes = type_bytes(mapping->input);
    unsigned step = rgb_step(&block->source, block->channels, bytes);
    if (mapping->mode == MAP_TONE && is_plain(mapping) && step &&
        step == rgb_step(&block->destination, block->channels, bytes))
        return FAST_PATH_TONE;
    bool scales =
        mapping->mode == MAP_VALUE && is_plain(mapping) && mapping->curves->form == CURVE_LUT;
    bool has_gains = scales && mapping->input == SPARSEHIST_U8;
    if (has_gains && block->channels == 3 && block->source.x_stride == 1 &&
        block->destination.x_stride == 1)
        return FAST_PATH_PLANE_GAINS;
    if (type_bytes(mapping->output) != bytes ||
        !raster_is_packed(&block->source, block->channels, bytes) ||
        !raster_is_packed(&block->destination, block->channels, bytes))
        return FAST_PATH_NONE;
    if (mapping->mode == MAP_EACH && has_one_lut(mapping))
        return FAST_PATH_ONE_LUT;
    if (mapping->mode == MAP_EACH && bytes == 1 && has_three_luts(mapping))
        return FAST_PATH_TRIPLES;
    if (scales && mapping->input == SPARSEHIST_U16 && block->channels == 3)
        return FAST_PATH_DEEP_VALUE;
    return has_gains ? FAST_PATH_GAINS : FAST_PATH_NONE;
}

ALWAYS_INLINE void look_up_strided(unsigned in_bytes, unsigned out_bytes, const void *lut,
                                   const struct span *span, uint32_t channel)
{
    const uint8_t *in = raster_channel(&span->source, channel);
    uint8_t *out = raster_channel(&span->destination, channel);
    const int64_t in_stride = span->source.x_stride;
    const int64_t out_stride = span->destination.x_stride;
    const int64_t pixels = span->pixels;
#pragma GCC unroll 4
    for (int64_t x = 0; x < pixels; x++) {
        uint64_t sample = raw_load(in_bytes, in + x * in_stride);
        raw_store(out_bytes, out + x * out_stride, raw_get(out_bytes, lut, sample));
    }
}

ALWAYS_INLINE void look_up_from(unsigned in_bytes, unsigned out_bytes, const void *lut,
                                const struct span *span, uint32_t channel)
{
    if (out_bytes == 1)
        look_up_strided(in_bytes, 1, lut, span, channel);
    else if (out_bytes == 2)
        look_up_strided(in_bytes, 2, lut, span, channel);
    else if (out_bytes == 4)
        look_up_strided(in_bytes, 4, lut, span, channel);
    else
        look_up_strided(in_bytes, 8, lut, span, channel);
}

/* Two samples a load and a store, which is faster than AVX2's gather. */
static void look_up_16(const uint16_t *lut, const uint8_t *in, size_t count, uint8_t *out)
{
    size_t done = 0;
    for (; done + 32 <= count; done += 32) {
        prefetch_ahead(in, 2 * done + READ_AHEAD);
        prefetch_ahead(out, 2 * done + READ_AHEAD);
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++) {
            uint64_t two = raw_get(4, in + 2 * done, i);
            raw_set(4, out + 2 * done, i, lut[two & 0xffff] | (uint32_t)lut[two >> 16] << 16);
        }
    }
    for (; done < count; done++)
        raw_set(2, out, done, lut[raw_get(2, in, done)]);
}

static void look_up_packed(const struct mapper *mapper, const void *lut, const uint8_t *in,
                           size_t count, uint8_t *out)
{
    if (type_bytes(mapper->mapping->input) == 1)
        mapper->kernels->look_up_8(lut, in, count, out);
    else
        look_up_16(lut, in, count, out);
}

static void map_channel(const struct mapper *mapper, const struct span *span, uint32_t channel,
                        const uint8_t *visible)
{
    const struct mapping *mapping = mapper->mapping;
    const struct channel_curve *curve = &mapping->curves[channel];
    const void *lut = curve->lut;
    unsigned in_bytes = type_bytes(mapping->input);
    unsigned out_bytes = type_bytes(mapping->output);
    bool blends = is_plain(mapping) && !visible;
    if (curve->form == CURVE_TILES && blends)
        blend_channel(mapping->input, &curve->tiles, span, channel);
    else if (curve->form == CURVE_OPENCV_TILES && blends)
        blend_channel_opencv(mapping->input, &curve->opencv, span, channel);
    else if (!lut || visible)
        apply_channel_generic(mapping, span, channel, visible);
    else if (in_bytes == out_bytes && span->source.x_stride == in_bytes &&
             span->destination.x_stride == in_bytes)
        look_up_packed(mapper, lut, raster_channel(&span->source, channel), span->pixels,
                       raster_channel(&span->destination, channel));
    else if (in_bytes == 1)
        look_up_from(1, out_bytes, lut, span, channel);
    else
        look_up_from(2, out_bytes, lut, span, channel);
}

/* Luma goes through the curve as a grey image would. */
static void map_tone(const struct mapper *mapper, const struct span *span)
{
    const struct mapping *mapping = mapper->mapping;
    const unsigned bytes = type_bytes(mapping->input);
    const struct key_spec spec = {mapping->input, KEY_LUMA, 3, 3,
                                  .channels = {mapping->rgb[0], 1, mapping->rgb[2]}};
    uint32_t before[SPAN_PIXELS];
    uint16_t levels[SPAN_PIXELS];
    uint8_t *after = (uint8_t *)levels;
    struct span unmasked = *span;
    unmasked.mask.data = NULL;
    extract_keys(mapper->kernels, &spec, &unmasked, before, &(bool){false});
    const size_t count = span->pixels;
    for (size_t i = 0; bytes == 1 && i < count; i++)
        after[i] = (uint8_t)before[i];
    for (size_t i = 0; bytes == 2 && i < count; i++)
        levels[i] = (uint16_t)before[i];
    struct span grey = {span->pixels, 1, span->x, span->y, .source = {after, .x_stride = bytes}};
    grey.destination = grey.source;
    map_channel(mapper, &grey, 0, NULL);

    struct tone_job job = {narrow_tone_of(&mapping->tone), .before = before, .after = after};
    for (unsigned c = 0; c < 3; c++) {
        job.in[c] = raster_channel(&span->source, c);
        job.out[c] = raster_channel(&span->destination, c);
    }
    unsigned step = rgb_step(&span->source, span->channels, bytes);
    mapper->kernels->tone_pixels(mapping->input, step, &job, count);
    if (step == 1 && span->channels == 4)
        apply_alpha(mapping, span);
}

static void take_fast_path(const struct mapper *mapper, const struct span *span)
{
    const struct channel_curve *curves = mapper->mapping->curves;
    const struct raster *in = &span->source;
    const struct raster *out = &span->destination;
    if (mapper->fast_path == FAST_PATH_ONE_LUT) {
        look_up_packed(mapper, curves->lut, in->data, (size_t)span->pixels * span->channels,
                       out->data);
    } else if (mapper->fast_path == FAST_PATH_TRIPLES) {
        const uint8_t *const luts[] = {curves[0].lut, curves[1].lut, curves[2].lut};
        mapper->kernels->look_up_triples(luts, in->data, span->pixels, out->data);
    } else if (mapper->fast_path == FAST_PATH_TONE) {
        map_tone(mapper, span);
    } else if (mapper->fast_path == FAST_PATH_DEEP_VALUE) {
        mapper->kernels->scale_u16_triples(curves->lut, in->data, span->pixels, out->data);
    } else if (mapper->fast_path == FAST_PATH_GAINS) {
        mapper->kernels->scale_u8_pixels(mapper->gains, in->data, span->channels, span->pixels,
                                         out->data);
    } else {
        const uint8_t *const from[] = {in->data, raster_channel(in, 1), raster_channel(in, 2)};
        uint8_t *const to[] = {out->data, raster_channel(out, 1), raster_channel(out, 2)};
        mapper->kernels->scale_u8_planes(mapper->gains, from, span->pixels, to);
    }
}

static void map_span(const struct mapper *mapper, const struct span *span, const uint8_t *visible)
{
    const struct mapping *mapping = mapper->mapping;
    if (mapper->fast_path != FAST_PATH_NONE && !visible) {
        take_fast_path(mapper, span);
        return;
    }
    if (mapping->mode == MAP_EACH) {
        for (uint32_t channel = 0; channel < mapping->color_channels; channel++)
            map_channel(mapper, span, channel, visible);
    } else if (mapping->transfer) {
        apply_rgb_through_transfer(mapper->kernels, mapping, span, visible);
    } else {
        apply_rgb_generic(mapping, span, visible);
    }
    if (mapping->color_channels < mapping->channels)
        apply_alpha(mapping, span);
}

/* Where a span's results wait to be mixed: packed, or with many channels one at a time. */
static struct raster results_at(const struct mapping *mapping, void *data)
{
    int64_t bytes = type_bytes(mapping->output);
    return mapping->channels <= MAX_CHANNELS_MIXED_AT_ONCE
               ? (struct raster){data, .channel_stride = bytes,
                                 .x_stride = bytes * mapping->channels}
               : (struct raster){data, .x_stride = bytes};
}

/* Not inlined, so that other calls do not need its stack. */
__attribute__((noinline)) static void mix_span(const struct mapper *mapper, const struct span *span,
                                               const uint8_t *visible)
{
    const struct mapping *mapping = mapper->mapping;
    const unsigned bytes = type_bytes(mapping->input);
    uint64_t results[SPAN_PIXELS * MAX_CHANNELS_MIXED_AT_ONCE];
    struct span aside = *span;
    aside.destination = results_at(mapping, results);
    const bool is_at_once = aside.destination.channel_stride != 0;
    if (is_at_once)
        map_span(mapper, &aside, visible);
    if (is_at_once && is_plain(mapping) && raster_is_packed(&span->source, span->channels, bytes) &&
        raster_is_packed(&span->destination, span->channels, bytes)) {
        mapper->kernels->mix_samples(mapping->input, mapping->amount, span->source.data,
                                     aside.destination.data, (size_t)span->pixels * span->channels,
                                     span->destination.data);
        return;
    }
    for (uint32_t channel = 0; channel < mapping->color_channels; channel++) {
        if (!is_at_once)
            map_channel(mapper, &aside, channel, visible);
        mix_channel(mapping, span, channel, &aside.destination);
    }
    if (mapping->color_channels < mapping->channels)
        apply_alpha(mapping, span);
}

static void map_share(void *shared, uint32_t index)
{
    const struct mapper *mapper = shared;
    const struct mapping *mapping = mapper->mapping;
    struct share share = share_of_block(mapper->block, index, mapper->worker_count);
    for (struct span span; share_next(&share, &span);) {
        uint8_t buffers[2][SPAN_PIXELS];
        const uint8_t *visible = span_unmasked(&span, buffers[0]);
        if (mapping->skips_transparent)
            visible = span_not_transparent(&span, mapping->input, visible, buffers[1]);
        (mapping->amount < 1 ? mix_span : map_span)(mapper, &span, visible);
    }
}

void apply_block(const struct cpu *cpu, const struct mapping *mapping, const struct block *block)
{
    uint64_t bytes = (uint64_t)block_pixels(block) * block->channels * type_bytes(mapping->input);
    struct block mapped = *block;
    if (mapping->amount < 1)
        mapped.destination = results_at(mapping, NULL);
    struct mapper mapper = {
        .kernels = cpu->kernels,
        .mapping = mapping,
        .block = block,
        .worker_count = workers_for(cpu->threads, bytes, MIN_BYTES_PER_WORKER),
        .fast_path = find_fast_path(mapping, &mapped),
    };
    const uint8_t *levels = mapping->curves->lut;
    for (uint32_t value = 0; mapper.fast_path >= FAST_PATH_GAINS && value < 256; value++)
        mapper.gains[value] = gain_between(value, levels[value]);
    run_in_parallel(mapper.worker_count, map_share, &mapper);
}
