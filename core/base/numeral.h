/* Numbers from text, exactly and in no locale. */
#ifndef SPARSEHIST_BASE_NUMERAL_H
#define SPARSEHIST_BASE_NUMERAL_H

#include <sparsehist.h>
#include <stdbool.h>

#define MAX_NUMERAL_LENGTH 400
#define ABRIDGED "may have been rounded by a spreadsheet; write all its digits"

struct numeral {
    sparsehist_number number; /* of an integer kind wherever 64 bits hold it, however it is spelt */
    char mark;                /* the decimal mark: '.', ',' or 0 */
    bool may_be_grouped;      /* as 1,234 or 1.234, whose mark may stand for thousands */
    bool is_abridged;         /* as 1.23457E+11, which is how a spreadsheet shortens an integer */
};

/* Takes infinities, but not NaN or what a double cannot hold. */
bool numeral_read(const char *text, struct numeral *numeral);

/* Reads a whole number in groups of three, such as 1,234,567, between which stand spaces,
 * apostrophes or `mark`. */
bool numeral_read_grouped(const char *text, char mark, uint64_t *whole);

/* NULL, or why the numeral is no count: it completes "the count X ...". */
const char *numeral_fault_as_count(const struct numeral *numeral);

/* The float nearest to the shortest decimal of `value`. Rounding `value` itself would round that
 * decimal twice. */
float float_of_decimal(double value);

#endif
