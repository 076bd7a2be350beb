/* Text that may hold any bytes, such as a file name, made safe to print. */
#ifndef SPARSEHIST_BASE_ESCAPE_H
#define SPARSEHIST_BASE_ESCAPE_H

#include <sparsehist.h>
#include <stdbool.h>

enum escape {
    ESCAPE_TERMINAL, /* control characters and bytes that are not UTF-8 become \xNN */
    ESCAPE_XML,      /* the same, and markup becomes entities */
    ESCAPE_JSON,     /* within quotes. A byte that is not UTF-8 becomes U+FFFD */
    ESCAPE_CSV,      /* within quotes */
};

enum {
    MAX_ESCAPE_LENGTH = 17
};

/* Writes the first character of `*text`, moves `*text` past it, and returns the end. */
char *put_escaped(char *out, enum escape escape, const char **text);

#endif
