/* The codes of two images' keys, side by side. */
#include "base/error.h"
#include "cpu/cpu.h"
#include "cpu/span.h"
#include "image/sample.h"

/* Clears `valid` where a pixel has no key. False if a key is not in the histogram. */
ALWAYS_INLINE bool code_pixels(sparsehist_type type, unsigned parts, const struct coder *coder,
                               const struct key_spec *spec, const struct span *span,
                               uint32_t *codes, uint8_t *valid)
{
    bool are_known = true;
    for (int64_t x = 0; x < span->pixels; x++) {
        uint64_t samples[KEY_MAX_PARTS] = {0};
        for (unsigned part = 0; part < parts; part++)
            samples[part] =
                raw_load(type_bytes(type), raster_channel(&span->source, spec->channels[part]) +
                                               x * span->source.x_stride);
        uint64_t key = 0;
        enum key_kind kind = parts == 1 ? KEY_PACKED : spec->kind;
        valid[x] &= make_key(type, kind, parts, spec, samples, &key) == KEY_VALID;
        are_known &= code_of_key(type, coder, key, &codes[x]) || !valid[x];
    }
    return are_known;
}

static bool code_span(const struct coder *coder, const struct key_spec *spec,
                      const struct span *span, uint32_t *codes, uint8_t *valid)
{
    uint8_t buffers[2][SPAN_PIXELS];
    const uint8_t *counted = span_unmasked(span, buffers[0]);
    if (spec->skips_transparent)
        counted = span_not_transparent(span, spec->type, counted, buffers[1]);
    for (uint32_t x = 0; counted && x < span->pixels; x++)
        valid[x] &= counted[x];
    if (spec->parts == 1)
        return FOR_TYPE(spec->type, code_pixels, 1, coder, spec, span, codes, valid);
    return code_pixels(spec->type, spec->parts, coder, spec, span, codes, valid);
}

ALWAYS_INLINE size_t pack_pairs(unsigned bytes, uint32_t codes[2][SPAN_PIXELS],
                                const uint8_t *valid, uint32_t pixels, uint8_t *pairs, size_t size)
{
    for (uint32_t x = 0; x < pixels; x++) {
        raw_set(bytes, pairs, 2 * size, codes[0][x]);
        raw_set(bytes, pairs, 2 * size + 1, codes[1][x]);
        size += valid[x];
    }
    return size;
}

sparsehist_status pair_codes(void *state, const struct pair_job *job, const struct block blocks[2],
                             uint64_t *count, sparsehist_error *error)
{
    (void)state;
    struct share shares[2] = {share_of_block(&blocks[0], 0, 1), share_of_block(&blocks[1], 0, 1)};
    struct span spans[2];
    uint32_t codes[2][SPAN_PIXELS] = {0};
    size_t size = 0;
    while (share_next(&shares[0], &spans[0]) && share_next(&shares[1], &spans[1])) {
        uint8_t valid[SPAN_PIXELS];
        memset(valid, 1, spans->pixels);
        for (unsigned side = 0; side < 2; side++) {
            if (!code_span(&job->coders[side], &job->specs[side], &spans[side], codes[side], valid))
                return FAIL_MISMATCH(error, UNKNOWN_KEY);
        }
        size = job->type == SPARSEHIST_U8
                   ? pack_pairs(1, codes, valid, spans->pixels, job->pairs, size)
               : job->type == SPARSEHIST_U16
                   ? pack_pairs(2, codes, valid, spans->pixels, job->pairs, size)
                   : pack_pairs(4, codes, valid, spans->pixels, job->pairs, size);
    }
    *count = size;
    return SPARSEHIST_OK;
}
