/* What the parts of the decoder share. */
#ifndef PTX_DECODER_H
#define PTX_DECODER_H

#include "module.h"

/* A register, a numbered family of registers such as %r<9>, or a variable. */
struct symbol {
    struct token name;
    size_t family_size; /* 0 unless a family */
    operand value;      /* the first register, or the constant that holds the address */
    enum space space;   /* SPACE_GENERIC for registers */
};

/* A label and its instruction, or a branch and the label that it waits for. */
struct mark {
    struct token label;
    size_t instruction;
};

struct scope {
    size_t symbol_count;
    size_t label_count;
    size_t branch_count;
};

/* A .loc directive, and the line to blame for code under it. */
struct position {
    struct location location;
    uint64_t column;
    struct location blamed;
};

struct decoder {
    const struct module *module;
    struct kernel *kernel;
    struct lexer lexer;
    unsigned call_depth;

    struct symbol *symbols;
    size_t symbol_count;
    struct mark *labels;
    size_t label_count;
    struct mark *branches;
    size_t branch_count;
    struct position *positions;
    size_t position_count;
};

/* scope.c */
struct scope ptx_open_scope(const struct decoder *decoder);
void ptx_close_scope(struct decoder *decoder, struct scope scope);
operand ptx_constant(struct decoder *decoder, uint64_t value);
operand ptx_new_register(struct decoder *decoder);
void ptx_declare_registers(struct decoder *decoder);
void ptx_declare_variable(struct decoder *decoder, struct declaration declaration);
struct symbol ptx_look_up(struct decoder *decoder, struct token name);
void ptx_place_label(struct decoder *decoder, struct token label);

/* statement.c */
struct instruction ptx_make(const struct decoder *decoder, const char *mnemonic);
void ptx_emit(struct decoder *decoder, struct instruction in);
void ptx_decode_instruction(struct decoder *decoder, struct token first);

/* decode.c */
void ptx_decode_call(struct decoder *decoder);
/* The label at the end of every copy of a function. No PTX name can spell it. */
#define RETURN_LABEL ((struct token){"<return>", 8})

/* location.c */
void ptx_decode_location(struct decoder *decoder);
struct location ptx_current_location(const struct decoder *decoder);

/* registers.c */
void ptx_compact_registers(struct kernel *kernel);

#endif
