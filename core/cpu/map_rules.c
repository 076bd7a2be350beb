#include "map_rules.h"

#include "each_type.h"

/* A look-up in a long curve misses the cache twice, for the bucket and for the step. Asking for
 * those of a batch of pixels together lets the misses overlap. */
#define BATCH 128

/* Copies of what the loops read: the compiler must assume that a store changes the originals. */
struct pass {
    struct mapping mapping;
    struct channel_curve curve;
    struct raster source;
    struct raster destination;
    const uint8_t *visible;
    int64_t pixels;
    uint32_t channel;
};

static struct pass pass_of(const struct mapping *mapping, const struct span *span, uint32_t channel,
                           const uint8_t *visible)
{
    return (struct pass){
        *mapping, mapping->curves[channel], span->source, span->destination, visible, span->pixels,
        channel};
}

SPECIALISED uint64_t load_sample(sparsehist_type type, const struct raster *raster, int64_t x,
                                 uint32_t channel)
{
    return raw_load(type_bytes(type), raster_channel(raster, channel) + x * raster->x_stride);
}

SPECIALISED void store_sample(sparsehist_type type, const struct raster *raster, int64_t x,
                              uint32_t channel, uint64_t sample)
{
    raw_store(type_bytes(type), raster_channel(raster, channel) + x * raster->x_stride, sample);
}

/* Nearly the key that the rules will look up, which is enough for a hint. */
SPECIALISED uint64_t likely_key(sparsehist_type input, enum map_mode mode, const struct pass *pass,
                                int64_t x)
{
    if (mode == MAP_EACH)
        return key_of_sample(input, load_sample(input, &pass->source, x, pass->channel));
    uint64_t rgb[3];
    for (unsigned c = 0; c < 3; c++)
        rgb[c] = load_sample(input, &pass->source, x, pass->mapping.rgb[c]);
    return brightness_key(input, mode == MAP_LUMA ? KEY_LUMA : KEY_VALUE, rgb);
}

SPECIALISED void prefetch_steps(sparsehist_type input, enum map_mode mode, const struct pass *pass,
                                int64_t start, int64_t end)
{
    const struct channel_curve *curve = &pass->curve;
    if (type_bits(input) <= 16 || curve->step_count < (1 << 14))
        return;
    const uint32_t *buckets[BATCH];
    for (int64_t x = start; x < end; x++) {
        buckets[x - start] =
            curve->buckets + bucket_of_key(curve, likely_key(input, mode, pass, x));
        __builtin_prefetch(buckets[x - start]);
    }
    for (int64_t x = start; x < end; x++) {
        __builtin_prefetch(curve->steps + buckets[x - start][0]);
        __builtin_prefetch(curve->steps + buckets[x - start][1]);
    }
}

SPECIALISED void map_pixel(sparsehist_type input, sparsehist_type output, enum map_mode mode,
                           const struct pass *pass, int64_t x)
{
    const struct mapping *mapping = &pass->mapping;
    bool transparent = pass->visible && !pass->visible[x];
    if (mode == MAP_EACH) {
        uint64_t sample = load_sample(input, &pass->source, x, pass->channel);
        sample = map_sample(input, output, mapping, &pass->curve, sample, transparent);
        store_sample(output, &pass->destination, x, pass->channel, sample);
        return;
    }
    uint64_t rgb[3];
    for (unsigned c = 0; c < 3; c++)
        rgb[c] = load_sample(input, &pass->source, x, mapping->rgb[c]);
    map_rgb(input, output, mode, mapping, &pass->curve, rgb, transparent);
    for (unsigned c = 0; c < 3; c++)
        store_sample(output, &pass->destination, x, mapping->rgb[c], rgb[c]);
}

SPECIALISED void map_pass(sparsehist_type input, sparsehist_type output, enum map_mode mode,
                          const struct pass *pass)
{
    for (int64_t start = 0; start < pass->pixels; start += BATCH) {
        int64_t end = start + BATCH < pass->pixels ? start + BATCH : pass->pixels;
        prefetch_steps(input, mode, pass, start, end);
        for (int64_t x = start; x < end; x++)
            map_pixel(input, output, mode, pass, x);
    }
}

SPECIALISED void map_keeping_type(sparsehist_type type, enum map_mode mode, struct pass *pass)
{
    pass->mapping.rescales = false; /* as it was, but now the compiler knows */
    map_pass(type, type, mode, pass);
}

/* Conversions are rarer, and share a loop for each input type. */
SPECIALISED void map_converting(sparsehist_type input, const struct pass *pass)
{
    map_pass(input, pass->mapping.output, MAP_EACH, pass);
}

void map_channel_by_rules(const struct mapping *mapping, const struct span *span, uint32_t channel,
                          const uint8_t *visible)
{
    struct pass pass = pass_of(mapping, span, channel, visible);
    if (mapping->rescales)
        FOR_TYPE(mapping->input, map_converting, &pass);
    else
        FOR_TYPE(mapping->input, map_keeping_type, MAP_EACH, &pass);
}

SPECIALISED void map_rgb_keeping_type(sparsehist_type type, struct pass *pass)
{
    if (pass->mapping.mode == MAP_LUMA)
        map_keeping_type(type, MAP_LUMA, pass);
    else
        map_keeping_type(type, MAP_VALUE, pass);
}

void map_rgb_by_rules(const struct mapping *mapping, const struct span *span,
                      const uint8_t *visible)
{
    struct pass pass = pass_of(mapping, span, 0, visible);
    if (!mapping->rescales && mapping->input == SPARSEHIST_U8)
        map_rgb_keeping_type(SPARSEHIST_U8, &pass);
    else if (!mapping->rescales && mapping->input == SPARSEHIST_U16)
        map_rgb_keeping_type(SPARSEHIST_U16, &pass);
    else if (!mapping->rescales && mapping->input == SPARSEHIST_F32)
        map_rgb_keeping_type(SPARSEHIST_F32, &pass);
    else
        map_pass(mapping->input, mapping->output, mapping->mode, &pass);
}

SPECIALISED void map_alpha_pass(sparsehist_type input, sparsehist_type output,
                                const struct pass *pass)
{
    uint32_t alpha = pass->mapping.color_channels;
    for (int64_t x = 0; x < pass->pixels; x++) {
        uint64_t sample = load_sample(input, &pass->source, x, alpha);
        store_sample(output, &pass->destination, x, alpha,
                     map_alpha(input, output, &pass->mapping, sample));
    }
}

SPECIALISED void copy_alpha(sparsehist_type type, struct pass *pass)
{
    pass->mapping.rescales = false;
    map_alpha_pass(type, type, pass);
}

void map_alpha_by_rules(const struct mapping *mapping, const struct span *span)
{
    struct pass pass = pass_of(mapping, span, 0, NULL);
    if (mapping->rescales)
        map_alpha_pass(mapping->input, mapping->output, &pass);
    else if (span->source.data != span->destination.data)
        FOR_TYPE(mapping->input, copy_alpha, &pass);
}
