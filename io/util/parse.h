/* Numbers from text, strictly: no spaces, no wrapping round, nothing left over. */
#ifndef IO_UTIL_PARSE_H
#define IO_UTIL_PARSE_H

#include <sparsehist.h>
#include <stdbool.h>

/* Reads the decimal digits at the start of `*text` and moves it past them. */
bool parse_digits(const char **text, uint64_t *value);

bool parse_whole(const char *text, uint64_t min, uint64_t max, uint64_t *value);

/* An integer is held exactly if 64 bits can; anything else as a double. */
bool parse_number(const char *text, sparsehist_number *number);

#endif
