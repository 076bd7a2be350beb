/* Numbers as text, exactly and in no locale. */
#ifndef SPARSEHIST_BASE_NUMBER_H
#define SPARSEHIST_BASE_NUMBER_H

#include "base/inline.h"

enum {
    MAX_NUMBER_LENGTH = 28
};

/* Exact wherever a long double has 64 bits of mantissa or more, as on x86-64 and AArch64. */
static inline long double number_as_real(sparsehist_number number)
{
    if (number.kind == SPARSEHIST_NUMBER_FLOAT)
        return number.as.f;
    return number.kind == SPARSEHIST_NUMBER_SIGNED ? (long double)number.as.i
                                                   : (long double)number.as.u;
}

static inline double number_as_double(sparsehist_number number)
{
    if (number.kind == SPARSEHIST_NUMBER_FLOAT)
        return number.as.f;
    return number.kind == SPARSEHIST_NUMBER_SIGNED ? (double)number.as.i : (double)number.as.u;
}

/* A float, which is within 2^64 of zero, loses its fraction. */
static inline int128 number_as_integer(sparsehist_number number)
{
    if (number.kind == SPARSEHIST_NUMBER_FLOAT)
        return (int128)number.as.f;
    return number.kind == SPARSEHIST_NUMBER_SIGNED ? (int128)number.as.i : (int128)number.as.u;
}

/* Each writes at most MAX_NUMBER_LENGTH characters, without a final NUL, and returns their end.
 * A float takes the shortest form that reads back as the same value of `type`. */
char *put_unsigned(char *text, uint64_t value);
char *put_number(char *text, sparsehist_number number, sparsehist_type type);

/* An infinity is a string, and NaN or a number of kind NONE is null. */
char *put_json_number(char *text, sparsehist_number number, sparsehist_type type);

struct number_text {
    char text[MAX_NUMBER_LENGTH + 1];
};

struct number_text number_as_text(sparsehist_number number, sparsehist_type type);

/* For people: "1,234,567". */
struct number_text count_as_text(uint64_t count);

#endif
