/* Dotted names such as ld.global.v2.u32, and their parts. */
#ifndef PTX_MNEMONIC_H
#define PTX_MNEMONIC_H

#include "lexer.h"

/* Each takes one modifier with its dot, and says whether it was of that sort. */
bool ptx_parse_type(struct token modifier, struct type *type);
bool ptx_parse_space(struct token modifier, enum space *space);

/* An instruction without operands. */
struct instruction ptx_parse_mnemonic(const struct lexer *lexer, struct token mnemonic);

#endif
