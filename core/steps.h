/* A curve as it is being drawn: a level holds from its key up to the next step's. */
#ifndef SPARSEHIST_STEPS_H
#define SPARSEHIST_STEPS_H

#include "base/raw.h"

/* The arrays are as narrow as the samples, since a float curve can have a step for each pixel. */
struct steps {
    unsigned key_bytes;
    unsigned level_bytes;
    void *keys;
    void *levels; /* output samples */
    uint64_t count;
};

static inline uint64_t steps_key(const struct steps *steps, uint64_t step)
{
    return raw_get(steps->key_bytes, steps->keys, step);
}

static inline uint64_t steps_level(const struct steps *steps, uint64_t step)
{
    return raw_get(steps->level_bytes, steps->levels, step);
}

/* `key` is above all earlier ones. A level that repeats the last needs no step. */
static inline void steps_add(struct steps *steps, uint64_t key, uint64_t level)
{
    if (steps->count > 0 && steps_level(steps, steps->count - 1) == level)
        return;
    raw_set(steps->key_bytes, steps->keys, steps->count, key);
    raw_set(steps->level_bytes, steps->levels, steps->count++, level);
}

#endif
