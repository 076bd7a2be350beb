/* For the joint histogram each key becomes a code of at most 32 bits: itself if it is that narrow,
 * a float's bin, or else its row in the image's own histogram. */
#ifndef SPARSEHIST_PIXEL_JOINT_H
#define SPARSEHIST_PIXEL_JOINT_H

#include "pixel/clahe.h"

enum code_kind {
    CODE_KEY,
    CODE_BIN,
    CODE_ROW
};

struct coder {
    enum code_kind kind;
    uint64_t last_code;
    struct ramp range;    /* CODE_BIN: of the bins */
    const uint64_t *keys; /* CODE_ROW: the histogram's */
    uint64_t key_count;
};

/* False if the key is not in the histogram. `type` is that of the samples. */
HOST_DEVICE bool code_of_key(sparsehist_type type, const struct coder *coder, uint64_t key,
                             uint32_t *code)
{
    *code = (uint32_t)key;
    if (type_is_float(type))
        *code = place_in_range(type, &coder->range, (uint32_t)coder->last_code + 1,
                               sample_of_key(type, key))
                    .bin;
    if (type_is_float(type) || coder->kind == CODE_KEY)
        return true;
    uint64_t low = 0;
    for (uint64_t size = coder->key_count; size > 1; size -= size / 2)
        low += coder->keys[low + size / 2] <= key ? size / 2 : 0;
    *code = (uint32_t)low;
    return coder->key_count > 0 && coder->keys[low] == key;
}

#endif
