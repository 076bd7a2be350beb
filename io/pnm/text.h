/* The words and numbers of Netpbm's formats. */
#ifndef IO_PNM_TEXT_H
#define IO_PNM_TEXT_H

#include "io/reader.h"

struct pnm_word {
    char text[64];
    bool ends_file; /* no space follows it */
};

/* The next byte that is neither a space nor in a comment, or EOF. */
int pnm_next_visible(struct input *input);

/* Also takes the one space after the word. */
bool pnm_read_word(struct reader *reader, struct pnm_word *word);

/* A header's number, from 1 to `max`. `what` names it in an error. */
bool pnm_read_number(struct reader *reader, const char *what, uint64_t max, uint64_t *number);

/* Some programs for Windows end a header with CR LF, where one space is due. The first
 * line tells, or else the size. */
bool pnm_skip_line_feed(struct input *input, uint64_t raster_size);

#endif
