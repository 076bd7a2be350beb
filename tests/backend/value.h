/* Samples as plain numbers. Nothing here shares code with the library: a long double holds every
 * sample of every type exactly, so the oracle needs no keys. */
#ifndef TESTS_BACKEND_VALUE_H
#define TESTS_BACKEND_VALUE_H

#include <float.h>
#include <sparsehist.h>
#include <stdbool.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the oracle needs a long double that holds 64-bit integers");
typedef long double value;

bool is_float(sparsehist_type type);
bool is_signed(sparsehist_type type);

/* Finite, for floats too. */
value lowest(sparsehist_type type);
value highest(sparsehist_type type);

value value_load(sparsehist_type type, const void *sample);

/* Rounds to a float type. An integer type must hold the number. */
void value_store(sparsehist_type type, void *sample, value number);
value rounded_to(sparsehist_type type, value number);

/* The neighbour of a value in its type, upwards if `direction` is positive. */
value next_value(sparsehist_type type, value number, int direction);

/* NaN for a number of kind NONE. */
value value_of_number(sparsehist_number number);
sparsehist_number number_of_value(sparsehist_type type, value number);

/* Stops the test if memory is short. */
void *allocate(size_t items, size_t item_size);

#endif
