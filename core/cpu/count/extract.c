#include "cpu/count/extract.h"

#include "image/sample.h"

struct extraction {
    const struct key_spec *spec;
    const struct span *span;
    const uint8_t *counted; /* see span_unmasked() */
    void *keys;
    bool *saw_nan;
};

ALWAYS_INLINE size_t follow_recipe(sparsehist_type type, enum key_kind kind, unsigned parts,
                                   struct extraction job)
{
    const struct key_spec spec = *job.spec;
    const struct raster source = job.span->source;
    unsigned key_bytes = type_bits(type) * (kind == KEY_PACKED ? parts : 1) <= 32 ? 4 : 8;
    bool saw_nan = false;
    size_t kept = 0;
    for (int64_t x = 0, pixels = job.span->pixels; x < pixels; x++) {
        uint64_t samples[KEY_MAX_PARTS];
        for (unsigned part = 0; part < parts; part++) {
            const uint8_t *channel = raster_channel(&source, spec.channels[part]);
            samples[part] = raw_load(type_bytes(type), channel + x * source.x_stride);
        }
        uint64_t key;
        enum key_outcome outcome = make_key(type, kind, parts, &spec, samples, &key);
        saw_nan |= outcome == KEY_NAN;
        raw_set(key_bytes, job.keys, kept, key);
        kept += outcome == KEY_VALID ? (job.counted ? job.counted[x] : 1) : 0;
    }
    *job.saw_nan |= saw_nan;
    return kept;
}

ALWAYS_INLINE size_t extract_typed(sparsehist_type type, struct extraction job)
{
    if (job.spec->kind == KEY_LUMA)
        return follow_recipe(type, KEY_LUMA, 3, job);
    if (job.spec->kind == KEY_VALUE)
        return follow_recipe(type, KEY_VALUE, 3, job);
    if (job.spec->parts == 1 || type_bits(type) == 64)
        return follow_recipe(type, KEY_PACKED, 1, job);
    return follow_recipe(type, KEY_PACKED, job.spec->parts, job);
}

/* Writes a key for every pixel, if a kernel suits the span and all its samples are valid. */
static bool extract_with_kernel(const struct kernels *kernels, struct extraction job)
{
    const struct key_spec *spec = job.spec;
    const struct span *span = job.span;
    unsigned bytes = type_bytes(spec->type);
    if (bytes == 4 && spec->parts == 1 && span->source.x_stride == 4)
        return kernels->keys_of_32_bit_samples(spec->type, spec->nodata,
                                               raster_channel(&span->source, spec->channels[0]),
                                               span->pixels, job.keys);
    if (spec->type == SPARSEHIST_U8 && spec->kind == KEY_VALUE && !spec->nodata.present &&
        span->source.x_stride == 1) {
        const struct raster *source = &span->source;
        const uint8_t *const planes[] = {source->data, raster_channel(source, 1),
                                         raster_channel(source, 2)};
        kernels->values_of_u8_planes(planes, span->pixels, job.keys);
        return true;
    }
    if (spec->nodata.present || !raster_is_packed(&span->source, span->channels, bytes))
        return false;
    if (spec->type == SPARSEHIST_U8 && spec->parts > 1 &&
        (span->channels == 3 || span->channels == 4)) {
        kernels->keys_of_u8_pixels(spec, span->source.data, span->channels, span->pixels, job.keys);
        return true;
    }
    if (spec->type == SPARSEHIST_U16 && spec->kind == KEY_PACKED && spec->parts == 3 &&
        span->channels == 3) {
        kernels->keys_of_u16_triples(span->source.data, span->pixels, job.keys);
        return true;
    }
    if (spec->type == SPARSEHIST_U16 && spec->kind == KEY_VALUE && span->channels == 3) {
        kernels->values_of_u16_triples(span->source.data, span->pixels, job.keys);
        return true;
    }
    return false;
}

ALWAYS_INLINE size_t keep_counted(unsigned key_bytes, struct extraction job)
{
    size_t kept = 0;
    for (size_t x = 0, pixels = job.span->pixels; x < pixels; x++) {
        raw_set(key_bytes, job.keys, kept, raw_get(key_bytes, job.keys, x));
        kept += job.counted[x];
    }
    return kept;
}

size_t extract_keys(const struct kernels *kernels, const struct key_spec *spec,
                    const struct span *span, void *keys, bool *saw_nan)
{
    uint8_t unmasked[SPAN_PIXELS];
    uint8_t visible[SPAN_PIXELS];
    struct extraction job = {spec, span, span_unmasked(span, unmasked), keys, saw_nan};
    if (spec->skips_transparent)
        job.counted = span_not_transparent(span, spec->type, job.counted, visible);
    if (!extract_with_kernel(kernels, job))
        return FOR_TYPE(spec->type, extract_typed, job);
    if (!job.counted)
        return span->pixels;
    return key_bytes_of(spec) == 4 ? keep_counted(4, job) : keep_counted(8, job);
}
