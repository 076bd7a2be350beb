/* The sizes, ranges and lists that options take. */
#ifndef CLI_OPTIONS_VALUES_H
#define CLI_OPTIONS_VALUES_H

#include "io/util/parse.h"

/* Bytes, above 0: "4096", "512K", "2G" or "2GiB", in powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);

/* "LOW,HIGH": finite, and the lower first. */
bool parse_range(const char *text, sparsehist_number *low, sparsehist_number *high);

/* Reads a number from 0 to 100, and moves `*text` past it and a comma that has more behind it. */
bool parse_next_percent(const char **text, double *percent);

/* Whether `text` is a list of numbers and ranges, such as "1,3-5", all from `min` to `max`. */
bool parse_list(const char *text, uint64_t min, uint64_t max);

/* Of a text that parse_list() accepts. */
bool list_contains(const char *list, uint64_t number);
uint64_t list_highest(const char *list);

#endif
