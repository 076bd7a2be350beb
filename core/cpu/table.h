/* A counter for every possible key of up to 16 bits. */
#ifndef SPARSEHIST_CPU_TABLE_H
#define SPARSEHIST_CPU_TABLE_H

#include "kernels.h"
#include "span.h"

/* A key of one sample is counted under the sample's own bits, valid or not: making keys and
 * dropping NaN and nodata then costs once a value instead of once a pixel. */
struct table {
    const struct key_recipe *recipe;
    uint32_t *counters; /* table_size() of them; the first 256 will do for pairs_fold() */
    bool saw_nan;
};

size_t table_size(const struct key_recipe *recipe);

/* `counted` says which pixels count, as span_unmasked() does. For a recipe of one part. */
void table_add_samples(struct table *table, const struct span *span, const uint8_t *counted);

/* For three tables in one piece of memory, and all channels of packed pixels of three bytes. */
void table_add_triples(struct table tables[3], const struct span *span);

/* For a recipe of several parts. */
void table_add_keys(struct table *table, const struct kernels *kernels, const struct span *span);

void table_add_table(struct table *table, const struct table *other);

/* Spoils the table. False if memory is short. */
bool table_to_tally(struct table *table, struct tally *tally);

#endif
