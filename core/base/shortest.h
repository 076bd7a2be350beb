/* The shortest decimal that reads back as a given float. The C library has no such conversion,
 * and searching with printf() and strtod() costs microseconds a value. */
#ifndef SPARSEHIST_BASE_SHORTEST_H
#define SPARSEHIST_BASE_SHORTEST_H

#include <sparsehist.h>

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* `value` is positive, finite and exact in the float type `type`. Of several equally short
 * decimals, returns the nearest. */
struct decimal shortest_decimal(double value, sparsehist_type type);

#endif
