/* The lowest and the highest value of some series. */
#ifndef CLI_COMMANDS_EXTREMES_H
#define CLI_COMMANDS_EXTREMES_H

#include <math.h>

#include "base/number.h"

struct extremes {
    long double low;
    long double high;
};

#define NO_EXTREMES ((struct extremes){INFINITY, -INFINITY})

static inline void extremes_include(struct extremes *extremes, const sparsehist_series *series)
{
    if (series->distinct == 0)
        return;
    sparsehist_number first = sparsehist_series_value(series, 0, 0);
    sparsehist_number last = sparsehist_series_value(series, series->distinct - 1, 0);
    extremes->low = fminl(extremes->low, number_as_real(first));
    extremes->high = fmaxl(extremes->high, number_as_real(last));
}

#endif
