/* Colour and weight, for a terminal only and never under NO_COLOR. */
#ifndef CLI_REPORT_STYLE_H
#define CLI_REPORT_STYLE_H

#include <stdio.h>

#include "base/escape.h"
#include "messages.h"

/* The values are ANSI's. */
enum style {
    STYLE_PLAIN = 0,
    STYLE_BOLD = 1,
    STYLE_FAINT = 2,
    STYLE_RED = 31,
    STYLE_GREEN = 32,
    STYLE_YELLOW = 33,
    STYLE_BLUE = 34,
    STYLE_MAGENTA = 35,
    STYLE_CYAN = 36,
};

void print_styled(FILE *stream, enum style style, const char *format, ...) PRINTF_LIKE(3);

bool shows_styles(FILE *stream);

/* Text that may hold any bytes. */
void print_escaped(FILE *stream, enum escape escape, const char *text);

/* 80 unless `stream` is a terminal. */
int stream_columns(FILE *stream);

#endif
