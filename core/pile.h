/* Adding up a stream of tallies. */
#ifndef SPARSEHIST_PILE_H
#define SPARSEHIST_PILE_H

#include "tally.h"

/* Each tally is over twice as long as the next, so a key takes part in few merges, and 64 of them
 * would need more memory than there is. All zero is an empty pile. */
struct pile {
    struct tally tallies[64];
    unsigned height;
    bool saw_nan;
};

/* Takes the tally's rows, if it has any. */
sparsehist_status pile_up(struct pile *pile, struct tally *tally, sparsehist_error *error);

/* Hands over the sum of the pile, and empties it. */
sparsehist_status pile_take(struct pile *pile, struct tally *sum, sparsehist_error *error);

void pile_free(struct pile *pile);

#endif
