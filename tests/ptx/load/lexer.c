#include "lexer.h"

#include <stdlib.h>
#include <string.h>

#define KNOWN_PTX "9.0"
#define KNOWN_NVCC "13.0"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '.' || c == '%' || c == '$';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r')
            at++;
        else if (at[0] == '/' && at[1] == '/')
            at = strchrnul(at, '\n');
        else
            return at;
    }
}

static const char *end_of_token(const char *start)
{
    const char *at = start;
    if (*at == '"') {
        at = strchrnul(at + 1, '"');
        return at + (*at != '\0');
    }
    while (is_word_character(*at) || (at[0] == ':' && at[1] == ':'))
        at += *at == ':' ? 2 : 1;
    return at == start && *at ? at + 1 : at;
}

struct lexer ptx_lexer_at(const char *text, const char *position)
{
    const char *start = skip_blanks(position);
    return (struct lexer){text, {start, (size_t)(end_of_token(start) - start)}};
}

struct token ptx_take(struct lexer *lexer)
{
    struct token token = lexer->next;
    if (token.length == 0)
        ptx_unsupported(lexer, token, "end of text");
    *lexer = ptx_lexer_at(lexer->text, token.start + token.length);
    return token;
}

bool ptx_accept(struct lexer *lexer, const char *word)
{
    bool found = ptx_token_is(lexer->next, word);
    if (found)
        ptx_take(lexer);
    return found;
}

void ptx_expect(struct lexer *lexer, const char *word)
{
    if (!ptx_accept(lexer, word))
        ptx_unsupported(lexer, lexer->next, "syntax");
}

void ptx_skip_past(struct lexer *lexer, const char *word)
{
    while (!ptx_accept(lexer, word))
        ptx_take(lexer);
}

/* Without making tokens: a module has megabytes of kernels, and a process runs few of them. */
void ptx_skip_braces(struct lexer *lexer)
{
    const char *at = lexer->next.start;
    int depth = 0;
    do {
        while (*at && *at != '{' && *at != '}')
            at = at[0] == '/' && at[1] == '/' ? strchrnul(at, '\n') : at + 1;
        if (!*at)
            ptx_unsupported(lexer, lexer->next, "unclosed brace");
        depth += *at++ == '{' ? 1 : -1;
    } while (depth > 0);
    *lexer = ptx_lexer_at(lexer->text, at);
}

bool ptx_at_number(const struct lexer *lexer)
{
    return is_digit(*lexer->next.start) || *lexer->next.start == '-';
}

uint64_t ptx_take_number(struct lexer *lexer)
{
    bool negative = ptx_accept(lexer, "-");
    struct token token = ptx_take(lexer);
    bool is_float = token.length > 2 && token.start[0] == '0' && strchr("fFdD", token.start[1]);
    char *end = NULL;
    uint64_t value = strtoull(token.start + (is_float ? 2 : 0), &end, is_float ? 16 : 0);
    if (end + (*end == 'U') != token.start + token.length || (negative && is_float))
        ptx_unsupported(lexer, token, "number");
    return negative ? -value : value;
}

bool ptx_token_is(struct token token, const char *word)
{
    return *token.start == *word && ptx_tokens_equal(token, (struct token){word, strlen(word)});
}

bool ptx_tokens_equal(struct token a, struct token b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

void ptx_unsupported(const struct lexer *lexer, struct token token, const char *what)
{
    const char *line = token.start;
    while (line > lexer->text && line[-1] != '\n')
        line--;
    line += strspn(line, " \t");
    int line_length = (int)strcspn(line, "\n");

    struct lexer header = ptx_lexer_at(lexer->text, lexer->text);
    struct token version = ptx_lexer_at(lexer->text, header.next.start + header.next.length).next;
    if (ptx_token_is(version, KNOWN_PTX))
        ptx_quit(EXIT_FAILURE, "unsupported %s '%.*s' in: %.*s", what, (int)token.length,
                 token.start, line_length, line);
    ptx_quit(EXIT_SKIP,
             "skipped: the interpreter was written for nvcc " KNOWN_NVCC " (PTX " KNOWN_PTX
             "), and this PTX %.*s has the unsupported %s '%.*s'",
             (int)version.length, version.start, what, (int)token.length, token.start);
}
