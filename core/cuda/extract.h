/* From the pixels on the GPU to their keys. */
#ifndef SPARSEHIST_CUDA_EXTRACT_H
#define SPARSEHIST_CUDA_EXTRACT_H

#include "cuda/pixels.h"

/* The keys of one series, not yet made. Making a key costs less than storing and loading it, so
 * each kernel makes its own. */
struct KeySource {
    Pixels pixels;
    Pixels mask;
    uint32_t pages;
    key_spec spec;

    KeySource page(uint32_t index) const
    {
        return {pixels.from_page(index), mask.from_page(index), 1, spec};
    }
};

/* The counts of one series, by page. */
struct PageCounts {
    struct key_counts *first;
    size_t stride;

    struct key_counts &operator[](size_t page) const
    {
        return first[page * stride];
    }
};

inline unsigned bits_of(uint64_t number)
{
    return number == 0 ? 0 : 64 - static_cast<unsigned>(__builtin_clzll(number));
}

/* Keys without what they all share: a key is `lowest + (offset << shift)`. */
struct KeyRange {
    uint64_t lowest;
    unsigned shift;
    uint64_t last_offset;

    static KeyRange of_bits(unsigned bits)
    {
        return {0, 0, UINT64_MAX >> (64 - bits)};
    }

    unsigned bits() const
    {
        return bits_of(last_offset);
    }

    /* Of a range that is narrow enough for a table. */
    __host__ __device__ uint32_t entries() const
    {
        return static_cast<uint32_t>(last_offset) + 1;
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

struct KeyScan {
    uint32_t keys;  /* the pixels that count, in all pages */
    KeyRange range; /* the narrowest that holds their keys, if there are any */

    /* All pages are sorted together, with a key's page above its offset. */
    unsigned sorted_bits(uint32_t pages) const
    {
        return range.bits() + bits_of(pages - 1);
    }
};

/* Also says in `hists` which pages have a NaN. */
KeyScan scan_key_range(Workspace &work, const KeySource &source, PageCounts hists);

/* The offsets of the source's `count` keys, each below its page, in any order, in Buffer::KEYS.
 * Offset is uint32_t or uint64_t. */
template <typename Offset>
Offset *extract_keys(Workspace &work, const KeySource &source, uint32_t count,
                     const KeyRange &range);

#endif
