#include "text/scanner.h"

#include "base/error.h"
#include "base/escape.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void stop(struct scanner *scanner)
{
    scanner->has_ended = true;
    scanner->next = scanner->end;
}

/* Fills the buffer whole unless the text ends, so that no code unit is split. */
static size_t read_raw(struct scanner *scanner)
{
    size_t size = 0;
    while (!scanner->has_ended && size < SCANNER_BYTES) {
        int64_t read =
            scanner->source(scanner->user_data, scanner->raw + size, SCANNER_BYTES - size);
        scanner->has_ended = read == 0;
        if (read < 0 || (uint64_t)read > SCANNER_BYTES - size) {
            error_describe(&scanner->failure, SPARSEHIST_ERROR_IO, "the text could not be read");
            stop(scanner);
            return 0;
        }
        size += (size_t)read;
    }
    return size;
}

/* Surrogates are not joined: they occur only in text that is passed over. */
static void decode(struct scanner *scanner, size_t size)
{
    scanner->next = scanner->raw;
    scanner->end = scanner->raw + size;
    if (scanner->encoding == ENCODING_BYTES)
        return;
    size_t high = scanner->encoding == ENCODING_UTF16_LITTLE;
    uint8_t *out = scanner->decoded;
    for (size_t i = 0; i < size; i += 2) {
        unsigned code =
            i + 1 < size ? (unsigned)scanner->raw[i + high] << 8 | scanner->raw[i + !high] : 0xfffd;
        if (code >= 0x800)
            *out++ = (uint8_t)(0xe0 | code >> 12);
        if (code >= 0x80)
            *out++ = (uint8_t)(code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6);
        *out++ = (uint8_t)(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
    }
    scanner->next = scanner->decoded;
    scanner->end = out;
}

void scanner_start(struct scanner *scanner, sparsehist_read_callback source, void *user_data)
{
    *scanner = (struct scanner){source, user_data, .line = 1};
    size_t size = read_raw(scanner);
    if (size >= 2 && memcmp(scanner->raw, "\xff\xfe", 2) == 0)
        scanner->encoding = ENCODING_UTF16_LITTLE;
    if (size >= 2 && memcmp(scanner->raw, "\xfe\xff", 2) == 0)
        scanner->encoding = ENCODING_UTF16_BIG;
    decode(scanner, size);
    if (scanner->end - scanner->next >= 3 && memcmp(scanner->next, "\xef\xbb\xbf", 3) == 0)
        scanner->next += 3;
}

int scanner_refill(struct scanner *scanner)
{
    decode(scanner, read_raw(scanner));
    return scanner->next < scanner->end ? *scanner->next : END_OF_TEXT;
}

static bool is_space(int byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

int scanner_skip_spaces(struct scanner *scanner)
{
    while (is_space(scanner_peek(scanner)))
        scanner_take(scanner);
    return scanner_peek(scanner);
}

bool scanner_sees_json(struct scanner *scanner)
{
    /* Not past tabs, which may be a table's empty cells. */
    while (scanner_peek(scanner) != '\t' && is_space(scanner_peek(scanner)))
        scanner_take(scanner);
    const uint8_t *next = scanner->next;
    bool is_open = false;
    for (; next < scanner->end && (is_space(*next) || *next == '{' || *next == '['); next++)
        is_open |= *next == '{';
    return is_open && (next == scanner->end || *next == '"' || *next == '}');
}

static bool fail_with(struct scanner *scanner, uint64_t line, sparsehist_status status,
                      const char *message)
{
    if (scanner->failure.status)
        return false;
    if (line && status != SPARSEHIST_ERROR_MEMORY)
        error_describe(&scanner->failure, status, "line %" PRIu64 ": %s", line, message);
    else
        error_describe(&scanner->failure, status, "%s", message);
    stop(scanner);
    return false;
}

bool scanner_fail(struct scanner *scanner, uint64_t line, const char *format, ...)
{
    char message[sizeof scanner->failure.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return fail_with(scanner, line, SPARSEHIST_ERROR_FORMAT, message);
}

bool scanner_fail_memory(struct scanner *scanner)
{
    return fail_with(scanner, 0, SPARSEHIST_ERROR_MEMORY, "out of memory");
}

bool scanner_pass_on(struct scanner *scanner, uint64_t line, const sparsehist_error *error)
{
    return fail_with(scanner, line, error->status, error->message);
}

struct excerpt excerpt_of(const char *text)
{
    struct excerpt excerpt;
    char *end = excerpt.text;
    while (*text && end + MAX_ESCAPE_LENGTH + sizeof "..." < excerpt.text + sizeof excerpt.text)
        end = put_escaped(end, ESCAPE_TERMINAL, &text);
    stpcpy(end, *text ? "..." : "");
    return excerpt;
}
