#include "joint_codes.h"

#include "cpu/each_type.h"
#include "percentile.h"
#include "rules/tiles.h"
#include "type.h"

struct coder coder_for(const struct series *series, uint32_t bins)
{
    const struct tally *tally = &series->tally;
    unsigned bits = type_bits(series->type) * series->shown.components;
    if (type_is_float(series->type)) {
        const sparsehist_range extremes = {.kind = SPARSEHIST_RANGE_PERCENTILES,
                                           .low = {SPARSEHIST_NUMBER_UNSIGNED, .as.u = 0},
                                           .high = {SPARSEHIST_NUMBER_UNSIGNED, .as.u = 100}};
        struct coder coder = {series, CODE_BIN, .last_code = bins - 1};
        if (!range_in_tally(&extremes, series->type, 0, tally, &coder.range))
            coder = (struct coder){series, CODE_BIN, 0, .range.high = 1};
        return coder;
    }
    if (bits <= 32)
        return (struct coder){series, CODE_KEY, .last_code = ((uint64_t)1 << bits) - 1};
    return (struct coder){series, CODE_ROW, .last_code = tally->distinct - (tally->distinct > 0)};
}

static bool find_row(const struct tally *tally, uint64_t key, uint32_t *code)
{
    uint64_t low = 0;
    for (uint64_t size = tally->distinct; size > 1; size -= size / 2)
        low += tally->keys[low + size / 2] <= key ? size / 2 : 0;
    *code = (uint32_t)low;
    return tally->distinct > 0 && tally->keys[low] == key;
}

SPECIALISED bool code_pixels(sparsehist_type type, unsigned parts, const struct coder *coder,
                             const struct key_recipe *recipe, const struct span *span,
                             uint32_t *codes, uint8_t *valid)
{
    bool are_known = true;
    for (int64_t x = 0; x < span->pixels; x++) {
        uint64_t samples[KEY_MAX_PARTS] = {0};
        for (unsigned part = 0; part < parts; part++)
            samples[part] =
                raw_load(type_bytes(type), raster_channel(&span->source, recipe->channels[part]) +
                                               x * span->source.x_stride);
        uint64_t key;
        enum key_kind kind = parts == 1 ? KEY_PACKED : recipe->kind;
        valid[x] &= make_key(type, kind, parts, recipe, samples, &key) == KEY_VALID;
        codes[x] = (uint32_t)key;
        if (type_is_float(type))
            codes[x] = place_of_sample(type, &coder->range, (uint32_t)coder->last_code + 1,
                                       sample_of_key(type, key))
                           .bin;
        else if (coder->code == CODE_ROW && valid[x])
            are_known &= find_row(&coder->series->tally, key, &codes[x]);
    }
    return are_known;
}

bool code_span(const struct coder *coder, const struct key_recipe *recipe, const struct span *span,
               uint32_t *codes, uint8_t *valid)
{
    uint8_t buffers[2][SPAN_PIXELS];
    const uint8_t *counted = span_unmasked(span, buffers[0]);
    if (recipe->skips_transparent)
        counted = span_not_transparent(span, recipe->type, counted, buffers[1]);
    for (uint32_t x = 0; counted && x < span->pixels; x++)
        valid[x] &= counted[x];
    if (recipe->parts == 1)
        return FOR_TYPE(recipe->type, code_pixels, 1, coder, recipe, span, codes, valid);
    return code_pixels(recipe->type, recipe->parts, coder, recipe, span, codes, valid);
}
