#include "pile.h"

static sparsehist_status merge_top(struct pile *pile, sparsehist_error *error)
{
    struct tally *top = &pile->tallies[pile->height - 1];
    sparsehist_status status = tally_add(top - 1, top, error);
    if (!status) {
        tally_free(top);
        pile->height--;
    }
    return status;
}

static bool is_top_heavy(const struct pile *pile)
{
    if (pile->height < 2)
        return false;
    const struct tally *top = &pile->tallies[pile->height - 1];
    return top[-1].distinct <= 2 * top->distinct;
}

sparsehist_status pile_up(struct pile *pile, struct tally *tally, sparsehist_error *error)
{
    pile->saw_nan |= tally->saw_nan;
    if (tally->distinct == 0)
        return SPARSEHIST_OK;
    pile->tallies[pile->height++] = *tally;
    *tally = (struct tally){0};
    sparsehist_status status = SPARSEHIST_OK;
    while (!status && is_top_heavy(pile))
        status = merge_top(pile, error);
    return status;
}

sparsehist_status pile_take(struct pile *pile, struct tally *sum, sparsehist_error *error)
{
    while (pile->height > 1) {
        sparsehist_status status = merge_top(pile, error);
        if (status)
            return status;
    }
    *sum = pile->height ? pile->tallies[0] : (struct tally){0};
    sum->saw_nan = pile->saw_nan;
    pile->height = 0;
    pile->saw_nan = false;
    return SPARSEHIST_OK;
}

void pile_free(struct pile *pile)
{
    while (pile->height > 0)
        tally_free(&pile->tallies[--pile->height]);
}
