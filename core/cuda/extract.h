/* From the pixels on the card to their keys. */
#ifndef SPARSEHIST_CUDA_EXTRACT_H
#define SPARSEHIST_CUDA_EXTRACT_H

#include "pixels.h"

/* The keys of one series, not yet made. Making a key costs less than storing and loading it, so
 * each kernel makes its own. */
struct KeySource {
    Pixels pixels;
    const uint8_t *mask;
    key_recipe recipe;
};

/* Keys without what they all share: a key is `lowest + (offset << shift)`. */
struct KeyRange {
    uint64_t lowest;
    unsigned shift;
    uint64_t last_offset;

    unsigned bits() const
    {
        return last_offset == 0 ? 0 : 64 - static_cast<unsigned>(__builtin_clzll(last_offset));
    }

    __host__ __device__ uint64_t offset_of(uint64_t key) const
    {
        return (key - lowest) >> shift;
    }

    uint64_t key_at(uint64_t offset) const
    {
        return lowest + (offset << shift);
    }
};

struct Survey {
    uint32_t keys;  /* the pixels that count */
    KeyRange range; /* the narrowest that holds their keys, if there are any */
    bool saw_nan;
};

Survey survey_keys(Workspace &work, const KeySource &source);

/* The offsets of the source's `count` keys, in any order, in Buffer::KEYS. Offset is uint32_t or
 * uint64_t. */
template <typename Offset>
Offset *extract_keys(Workspace &work, const KeySource &source, uint32_t count,
                     const KeyRange &range);

#endif
