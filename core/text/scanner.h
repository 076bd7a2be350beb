/* The bytes of a text, one at a time, with the line that they are on. A byte order mark is
 * dropped, and UTF-16 arrives as UTF-8. */
#ifndef SPARSEHIST_TEXT_SCANNER_H
#define SPARSEHIST_TEXT_SCANNER_H

#include <sparsehist.h>
#include <stdbool.h>

#define END_OF_TEXT (-1)
#define SCANNER_BYTES 16384

struct scanner {
    sparsehist_read_callback source;
    void *user_data;
    enum {
        ENCODING_BYTES,
        ENCODING_UTF16_LITTLE,
        ENCODING_UTF16_BIG
    } encoding;
    bool has_ended;
    uint64_t line;
    sparsehist_error failure; /* the first; the text ends there */
    const uint8_t *next;
    const uint8_t *end;
    uint8_t raw[SCANNER_BYTES];
    uint8_t decoded[SCANNER_BYTES / 2 * 3];
};

void scanner_start(struct scanner *scanner, sparsehist_read_callback source, void *user_data);
int scanner_refill(struct scanner *scanner);

static inline int scanner_peek(struct scanner *scanner)
{
    return scanner->next < scanner->end ? *scanner->next : scanner_refill(scanner);
}

/* A line ends with LF, CR or both, and each way gives one LF. */
static inline int scanner_take(struct scanner *scanner)
{
    int byte = scanner_peek(scanner);
    scanner->next += byte != END_OF_TEXT;
    if (byte != '\r' && byte != '\n')
        return byte;
    if (byte == '\r' && scanner_peek(scanner) == '\n')
        scanner->next++;
    scanner->line++;
    return '\n';
}

/* Passes spaces and line ends, and says what follows. */
int scanner_skip_spaces(struct scanner *scanner);

/* Whether an object or a list starts here, and not a title in brackets. */
bool scanner_sees_json(struct scanner *scanner);

/* These return false. */
__attribute__((format(printf, 3, 4))) bool scanner_fail(struct scanner *scanner, uint64_t line,
                                                        const char *format, ...);
bool scanner_fail_memory(struct scanner *scanner);
bool scanner_pass_on(struct scanner *scanner, uint64_t line, const sparsehist_error *error);

/* The start of a piece of the text, fit for a message. */
struct excerpt {
    char text[64];
};
struct excerpt excerpt_of(const char *text);

#endif
