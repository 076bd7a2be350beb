/* Which rows of a series to print, and in what order. */
#ifndef SPARSEHIST_BASE_RANKING_H
#define SPARSEHIST_BASE_RANKING_H

#include <sparsehist.h>
#include <stdbool.h>

struct ranking {
    uint64_t count;
    uint64_t *order; /* NULL: all rows, as they are */
};

/* The `top` most common values, ties by key; all, by key, if `top` is 0. False if out of memory. */
bool ranking_select(struct ranking *rows, const sparsehist_series *series, uint64_t top);
void ranking_free(struct ranking *rows);

static inline uint64_t ranking_at(const struct ranking *rows, uint64_t position)
{
    return rows->order ? rows->order[position] : position;
}

#endif
