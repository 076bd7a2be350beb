/* What statistics and distances share. They stay on the host, and so may use long double. */
#ifndef SPARSEHIST_HISTOGRAM_STATISTICS_H
#define SPARSEHIST_HISTOGRAM_STATISTICS_H

#include "backend/backend.h"

/* In bits, of counts that are not empty. */
long double key_counts_entropy(const struct key_counts *hist);

/* A sum with its rounding error carried along: it neither overflows nor drifts. */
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
