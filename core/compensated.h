/* Sums in long double with their rounding errors carried along: they neither overflow nor drift. */
#ifndef SPARSEHIST_COMPENSATED_H
#define SPARSEHIST_COMPENSATED_H

struct compensated {
    long double rounded;
    long double error;
};

/* Neumaier's summation, for finite terms that are not negative. */
static inline void compensated_add(struct compensated *sum, long double term)
{
    long double next = sum->rounded + term;
    sum->error += sum->rounded >= term ? sum->rounded - next + term : term - next + sum->rounded;
    sum->rounded = next;
}

static inline long double compensated_total(struct compensated sum)
{
    return sum.rounded + sum.error;
}

#endif
