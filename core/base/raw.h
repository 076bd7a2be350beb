/* Unsigned integers of 1, 2, 4 or 8 bytes in host memory, aligned or not. With a constant size
 * each of these is one instruction. */
#ifndef SPARSEHIST_BASE_RAW_H
#define SPARSEHIST_BASE_RAW_H

#include "base/inline.h"

ALWAYS_INLINE uint64_t raw_load(unsigned bytes, const void *from)
{
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (bytes) {
    case 1:
        return *(const uint8_t *)from;
    case 2:
        memcpy(&two, from, sizeof two);
        return two;
    case 4:
        memcpy(&four, from, sizeof four);
        return four;
    default:
        memcpy(&eight, from, sizeof eight);
        return eight;
    }
}

ALWAYS_INLINE void raw_store(unsigned bytes, void *to, uint64_t value)
{
    uint16_t two = (uint16_t)value;
    uint32_t four = (uint32_t)value;
    switch (bytes) {
    case 1:
        *(uint8_t *)to = (uint8_t)value;
        break;
    case 2:
        memcpy(to, &two, sizeof two);
        break;
    case 4:
        memcpy(to, &four, sizeof four);
        break;
    default:
        memcpy(to, &value, sizeof value);
    }
}

ALWAYS_INLINE uint64_t raw_get(unsigned bytes, const void *array, size_t index)
{
    return raw_load(bytes, (const uint8_t *)array + index * bytes);
}

ALWAYS_INLINE void raw_set(unsigned bytes, void *array, size_t index, uint64_t value)
{
    raw_store(bytes, (uint8_t *)array + index * bytes, value);
}

/* A hint may point past the end of an array, which pointer arithmetic may not. */
ALWAYS_INLINE void prefetch_ahead(const void *here, size_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)here + bytes)); // NOLINT(*-no-int-to-ptr)
}

/* The bits needed to write `value`; 0 for 0. */
static inline unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

#endif
