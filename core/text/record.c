#include "text/record.h"

#include <string.h>

bool record_read(struct record *record, struct scanner *scanner, const char *separators)
{
    record->line = scanner->line;
    if (scanner_peek(scanner) == END_OF_TEXT)
        return false;
    size_t length = 0;
    bool may_open = true;
    bool is_quoted = false;
    for (int byte; (byte = scanner_take(scanner)) != END_OF_TEXT && (byte != '\n' || is_quoted);) {
        if (byte == '\0')
            return scanner_fail(scanner, record->line, "this is not text");
        if (length == MAX_RECORD_LENGTH)
            break;
        record->text[length++] = (char)byte;
        /* A doubled quote closes the field and opens it again. */
        if (byte == '"' && (is_quoted || may_open)) {
            is_quoted = !is_quoted;
            may_open = true;
        } else if (byte != ' ') {
            may_open = (byte < '0' || byte > '9') && strchr(separators, byte);
        }
    }
    record->text[length] = '\0';
    if (is_quoted)
        return scanner_fail(scanner, record->line, "a quote is not closed");
    if (length == MAX_RECORD_LENGTH)
        return scanner_fail(scanner, record->line, "the row has %d bytes or more",
                            MAX_RECORD_LENGTH);
    return !scanner->failure.status;
}

/* The bytes of a space, a no-break space, or a byte order mark of a file that was appended. */
static size_t padding_at(const char *text)
{
    if (*text == ' ' || *text == '\t' || *text == '\xa0')
        return 1;
    if (*text == '\xc2' && text[1] == '\xa0')
        return 2;
    return *text == '\xef' && text[1] == '\xbb' && text[2] == '\xbf' ? 3 : 0;
}

static const char *trimmed(char *text)
{
    while (padding_at(text))
        text += padding_at(text);
    char *end = text;
    for (char *next = text; *next;) {
        size_t padding = padding_at(next);
        next += padding ? padding : 1;
        end = padding ? end : next;
    }
    *end = '\0';
    return text;
}

/* Copies a field without its quotes, and returns where it ends. */
static const char *copy_field(const char *text, char separator, char **out)
{
    while (*text != separator && padding_at(text))
        text += padding_at(text);
    bool is_quoted = *text == '"';
    for (text += is_quoted; *text && (is_quoted || *text != separator); text++) {
        if (is_quoted && *text == '"' && text[1] != '"') {
            is_quoted = false;
            continue;
        }
        text += is_quoted && *text == '"';
        *(*out)++ = *text;
    }
    *(*out)++ = '\0';
    return text;
}

bool record_split(struct record *record, char separator)
{
    record->field_count = 0;
    char *out = record->parts;
    const char *text = record->text;
    for (unsigned index = 0;; index++) {
        char *start = out;
        text = copy_field(text, separator, &out);
        const char *field = trimmed(start);
        if (index < MAX_FIELDS)
            record->fields[index] = field;
        else if (*field)
            return false;
        record->field_count = *field ? index + 1 : record->field_count;
        if (*text++ == '\0')
            return true;
    }
}
