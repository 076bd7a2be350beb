/* Numbers as text, exactly and in no locale. */
#ifndef CLI_NUMBER_H
#define CLI_NUMBER_H

#include <sparsehist.h>

enum {
    LONGEST_NUMBER = 28
};

/* Each writes at most LONGEST_NUMBER characters, without a final NUL, and returns their end.
 * A float takes the shortest form that reads back as the same value of `type`. */
char *put_unsigned(char *text, uint64_t value);
char *put_number(char *text, sparsehist_number number, sparsehist_type type);

struct number_text {
    char text[LONGEST_NUMBER + 1];
};

struct number_text number_as_text(sparsehist_number number, sparsehist_type type);

/* For people: "1,234,567". */
struct number_text count_as_text(uint64_t count);

#endif
