#include "messages.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool shows_styles(FILE *stream)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(stream));
}

void print_styled(FILE *stream, enum style style, const char *format, ...)
{
    bool is_styled = style != STYLE_PLAIN && shows_styles(stream);
    if (is_styled)
        fprintf(stream, "\033[%dm", style);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    if (is_styled)
        fputs("\033[0m", stream);
}

void print_escaped(FILE *stream, enum escape escape, const char *text)
{
    for (char piece[MAX_ESCAPE_LENGTH]; *text;)
        fwrite(piece, 1, (size_t)(put_escaped(piece, escape, &text) - piece), stream);
}

int stream_columns(FILE *stream)
{
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}
