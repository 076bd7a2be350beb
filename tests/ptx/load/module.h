/* The PTX of one object file, indexed by its top-level names. Bodies are decoded when needed. */
#ifndef PTX_MODULE_H
#define PTX_MODULE_H

#include "lexer.h"

/* Of a variable or a parameter. */
struct declaration {
    struct token name;
    enum space space;
    size_t element_size;
    size_t size; /* 0 for an array of unknown length */
};

struct global {
    struct declaration declaration;
    const char *initializer; /* or NULL */
    uint64_t address;        /* 0 until first used */
};

struct function {
    struct token name;
    const char *signature; /* the text after .entry or .func */
};

struct module {
    char *text;
    struct global *globals;
    size_t global_count;
    struct function *functions; /* those with a body */
    size_t function_count;
    char **files; /* by number; NULL where none is given */
    size_t file_count;
};

/* Takes over `text`. */
struct module *ptx_module_new(char *text);
void ptx_module_free(struct module *module);

const struct function *ptx_find_function(const struct module *module, struct token name);
struct global *ptx_find_global(const struct module *module, struct token name);

/* Gives a variable in global memory its place and first value, once. */
uint64_t ptx_global_address(const struct module *module, struct global *global);

/* From the state space up to the last dimension. */
struct declaration ptx_parse_declaration(struct lexer *lexer);

#endif
