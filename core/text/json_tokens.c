#include "text/json_tokens.h"

#include <string.h>

#define DEEPEST_NESTING 64

static bool fail_unexpected(struct scanner *scanner, const char *expected)
{
    int byte = scanner_peek(scanner);
    if (byte == END_OF_TEXT)
        return scanner_fail(scanner, scanner->line, "truncated: the JSON ends too early");
    return scanner_fail(scanner, scanner->line, "expected %s in the JSON, not '%s'", expected,
                        excerpt_of((char[]){(char)byte, '\0'}).text);
}

static bool expect(struct scanner *scanner, char sign, const char *expected)
{
    if (scanner_skip_spaces(scanner) != sign)
        return fail_unexpected(scanner, expected);
    scanner_take(scanner);
    return true;
}

static bool next_between(struct scanner *scanner, const char *brackets, uint64_t *position)
{
    bool is_first = (*position)++ == 0;
    if (is_first && !expect(scanner, brackets[0], brackets[0] == '{' ? "an object" : "a list"))
        return false;
    if (scanner_skip_spaces(scanner) == brackets[1]) {
        scanner_take(scanner);
        return false;
    }
    return is_first || expect(scanner, ',', "a comma");
}

bool json_next_item(struct scanner *scanner, uint64_t *position)
{
    return next_between(scanner, "[]", position);
}

bool json_next_member(struct scanner *scanner, uint64_t *position, struct word *name)
{
    return next_between(scanner, "{}", position) &&
           (scanner_skip_spaces(scanner) == '"' || fail_unexpected(scanner, "a name")) &&
           json_read_word(scanner, name) && expect(scanner, ':', "a colon");
}

/* After the backslash. Only an ASCII code matters, since no word of ours has any other. */
static int read_escape(struct scanner *scanner)
{
    int letter = scanner_take(scanner);
    int code = 0;
    for (int i = 0; letter == 'u' && i < 4; i++) {
        int digit = scanner_take(scanner) | 0x20;
        code = 16 * code + (digit >= 'a' ? digit - 'a' + 10 : digit - '0');
    }
    return code > 0 && code < 0x80 ? code : '?';
}

static bool read_string(struct scanner *scanner, struct word *word)
{
    size_t length = 0;
    scanner_take(scanner);
    for (int byte; (byte = scanner_peek(scanner)) != '"';) {
        if (byte < ' ')
            return fail_unexpected(scanner, "a closing quote");
        scanner_take(scanner);
        word->text[length] = (char)(byte == '\\' ? read_escape(scanner) : byte);
        length += length < MAX_NUMERAL_LENGTH;
    }
    scanner_take(scanner);
    word->text[length] = '\0';
    return true;
}

static bool is_in_literal(int byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
           byte == '.' || byte == '-' || byte == '+';
}

bool json_read_word(struct scanner *scanner, struct word *word)
{
    word->text[0] = '\0';
    word->is_string = scanner_skip_spaces(scanner) == '"';
    if (word->is_string)
        return read_string(scanner, word);
    size_t length = 0;
    while (length < MAX_NUMERAL_LENGTH && is_in_literal(scanner_peek(scanner)))
        word->text[length++] = (char)scanner_take(scanner);
    word->text[length] = '\0';
    return (length > 0 && scanner_peek(scanner) != END_OF_TEXT) ||
           fail_unexpected(scanner, "a number or a string");
}

bool json_read_flag(struct scanner *scanner, const char *name, bool *flag)
{
    struct word word;
    if (!json_read_word(scanner, &word))
        return false;
    *flag = strcmp(word.text, "true") == 0;
    return *flag || strcmp(word.text, "false") == 0 ||
           scanner_fail(scanner, scanner->line, "\"%s\" is neither true nor false", name);
}

bool json_read_whole(struct scanner *scanner, const char *name, uint64_t limit, uint64_t *whole)
{
    struct word word;
    struct numeral numeral;
    if (!json_read_word(scanner, &word))
        return false;
    bool is_number = numeral_read(word.text, &numeral);
    numeral.may_be_grouped &= word.is_string;
    const char *fault = is_number ? numeral_fault_as_count(&numeral) : "is not a number";
    *whole = numeral.number.as.u;
    return (!fault && *whole <= limit) ||
           scanner_fail(scanner, scanner->line, "the %s '%s' %s", name, excerpt_of(word.text).text,
                        fault ? fault : "is too high");
}

bool json_read_value(struct scanner *scanner, sparsehist_number *number)
{
    struct word word;
    struct numeral numeral;
    if (!json_read_word(scanner, &word))
        return false;
    bool is_number = numeral_read(word.text, &numeral) && numeral.mark != ',';
    *number = numeral.number;
    return is_number || scanner_fail(scanner, scanner->line, "the value '%s' is not a number",
                                     excerpt_of(word.text).text);
}

bool json_skip(struct scanner *scanner)
{
    struct {
        bool is_object;
        uint64_t position;
    } open[DEEPEST_NESTING];
    unsigned depth = 0;
    struct word word;
    do {
        int byte = scanner_skip_spaces(scanner);
        if (byte != '{' && byte != '[') {
            json_read_word(scanner, &word);
        } else if (depth == DEEPEST_NESTING) {
            scanner_fail(scanner, scanner->line, "the JSON is nested too deeply");
        } else {
            open[depth].is_object = byte == '{';
            open[depth++].position = 0;
        }
        while (depth > 0 && !(open[depth - 1].is_object
                                  ? json_next_member(scanner, &open[depth - 1].position, &word)
                                  : json_next_item(scanner, &open[depth - 1].position)))
            depth--;
    } while (depth > 0 && !scanner->failure.status);
    return !scanner->failure.status;
}
