/* Text that may hold any bytes, such as a file name, made safe to print. */
#ifndef CLI_ESCAPE_H
#define CLI_ESCAPE_H

#include <stdio.h>

/* Control characters and bytes that are not UTF-8 become \xNN. */
void escape_for_terminal(FILE *stream, const char *text);

/* With its quotes. A byte that is not UTF-8 becomes U+FFFD. */
void escape_for_json(FILE *stream, const char *text);

#endif
