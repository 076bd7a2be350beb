/* Numbers from text, strictly: no spaces, no wrapping round, nothing left over. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include <sparsehist.h>
#include <stdbool.h>

/* Reads the decimal digits at the start of `*text` and moves it past them. */
bool parse_digits(const char **text, uint64_t *value);

bool parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value);

/* Bytes, above 0: "4096", "512K", "2G" or "2GiB", in powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);

/* An integer is held exactly if 64 bits can; anything else as a double. */
bool parse_number(const char *text, sparsehist_number *number);

#endif
