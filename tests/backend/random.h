/* A seeded generator that gives the same numbers on every machine. */
#ifndef TESTS_BACKEND_RANDOM_H
#define TESTS_BACKEND_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

static inline uint32_t random_below(uint64_t *state, uint64_t limit)
{
    return (uint32_t)((random_bits(state) >> 32) * limit >> 32);
}

static inline bool one_in(uint64_t *state, uint32_t chances)
{
    return random_below(state, chances) == 0;
}

#endif
