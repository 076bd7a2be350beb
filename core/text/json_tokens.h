/* JSON, pulled a piece at a time: nothing of it is kept. Each call returns false after a failure.
 */
#ifndef SPARSEHIST_TEXT_JSON_TOKENS_H
#define SPARSEHIST_TEXT_JSON_TOKENS_H

#include "base/numeral.h"
#include "text/scanner.h"

/* A string or a literal. A longer string is cut, and what is not ASCII in it may be altered. */
struct word {
    char text[MAX_NUMERAL_LENGTH + 1];
    bool is_string;
};

/* Start `*position` at 0. These two also return false after the last member or item. */
bool json_next_member(struct scanner *scanner, uint64_t *position, struct word *name);
bool json_next_item(struct scanner *scanner, uint64_t *position);

bool json_read_word(struct scanner *scanner, struct word *word);
bool json_read_flag(struct scanner *scanner, const char *name, bool *flag);
bool json_read_whole(struct scanner *scanner, const char *name, uint64_t limit, uint64_t *whole);
bool json_read_value(struct scanner *scanner, sparsehist_number *number);
bool json_skip(struct scanner *scanner);

#endif
