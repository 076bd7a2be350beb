/* Making, adding and freeing tallies. */
#ifndef SPARSEHIST_TALLY_H
#define SPARSEHIST_TALLY_H

#include "backend.h"

/* Gives an empty tally room for `rows`. False if memory is short; it is then still to be freed. */
bool tally_reserve(struct tally *tally, uint64_t rows);

/* Gives back the room beyond `distinct`. */
void tally_trim(struct tally *tally);

/* Puts rows that came in any order in that of their keys, and joins those with one key. False if
 * memory is short. */
bool tally_sort(struct tally *tally);

/* Leaves the tally empty. */
void tally_free(struct tally *tally);

/* `sum` is a new tally, and empty after a failure. */
sparsehist_status tally_merge(const struct tally *a, const struct tally *b, struct tally *sum,
                              sparsehist_error *error);

/* Adds `other` to `sum`, which stays as it was after a failure. */
sparsehist_status tally_add(struct tally *sum, const struct tally *other, sparsehist_error *error);

/* In bits, of a tally that has keys. */
long double tally_entropy(const struct tally *tally);

static inline void tally_append(struct tally *tally, uint64_t key, uint64_t count)
{
    tally->keys[tally->distinct] = key;
    tally->counts[tally->distinct++] = count;
}

/* `key` is no lower than the last. */
static inline void tally_append_or_add(struct tally *tally, uint64_t key, uint64_t count)
{
    if (tally->distinct > 0 && tally->keys[tally->distinct - 1] == key)
        tally->counts[tally->distinct - 1] += count;
    else
        tally_append(tally, key, count);
}

#endif
