/* PTX text as tokens: words, which include numbers and dotted names; strings; single marks. */
#ifndef PTX_LEXER_H
#define PTX_LEXER_H

#include "kernel.h"

struct token {
    const char *start;
    size_t length; /* 0 at the end of the text */
};

struct lexer {
    const char *text; /* the whole module */
    struct token next;
};

struct lexer ptx_lexer_at(const char *text, const char *position);
struct token ptx_take(struct lexer *lexer);
bool ptx_accept(struct lexer *lexer, const char *word);
void ptx_expect(struct lexer *lexer, const char *word);
void ptx_skip_past(struct lexer *lexer, const char *word);
/* From an opening brace to after its partner. */
void ptx_skip_braces(struct lexer *lexer);

bool ptx_at_number(const struct lexer *lexer);
/* An integer, or the bits of a float. */
uint64_t ptx_take_number(struct lexer *lexer);

bool ptx_token_is(struct token token, const char *word);
bool ptx_tokens_equal(struct token a, struct token b);

/* Ends the process: a failure for the PTX version that this was written for, else a skip. */
_Noreturn void ptx_unsupported(const struct lexer *lexer, struct token token, const char *what);

#endif
