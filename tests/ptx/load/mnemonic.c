#include "mnemonic.h"

#include <fenv.h>
#include <string.h>

static const struct {
    const char *name;
    struct type type;
} types[] = {
    {".b8", {UNSIGNED, 8}},   {".b16", {UNSIGNED, 16}}, {".b32", {UNSIGNED, 32}},
    {".b64", {UNSIGNED, 64}}, {".u8", {UNSIGNED, 8}},   {".u16", {UNSIGNED, 16}},
    {".u32", {UNSIGNED, 32}}, {".u64", {UNSIGNED, 64}}, {".s8", {SIGNED, 8}},
    {".s16", {SIGNED, 16}},   {".s32", {SIGNED, 32}},   {".s64", {SIGNED, 64}},
    {".f32", {REAL, 32}},     {".f64", {REAL, 64}},     {".pred", {PREDICATE, 1}},
};

static const struct {
    const char *name;
    enum space space;
} spaces[] = {
    {".global", SPACE_GLOBAL},      {".const", SPACE_GLOBAL},           {".shared", SPACE_SHARED},
    {".shared::cta", SPACE_SHARED}, {".shared::cluster", SPACE_SHARED}, {".local", SPACE_LOCAL},
    {".param", SPACE_PARAMETER},
};

static const struct {
    const char *name;
    int rounding;
    bool to_integer;
} roundings[] = {
    {".rn", FE_TONEAREST, false}, {".rz", FE_TOWARDZERO, false}, {".rm", FE_DOWNWARD, false},
    {".rp", FE_UPWARD, false},    {".rni", FE_TONEAREST, true},  {".rzi", FE_TOWARDZERO, true},
    {".rmi", FE_DOWNWARD, true},  {".rpi", FE_UPWARD, true},
};

static const char *const orderings[] = {
    ".volatile", ".relaxed", ".acquire", ".release", ".acq_rel", ".sc", NULL,
};

/* Scopes and cache hints change nothing here; the operands show the length of a vector. */
static const char *const ignored[] = {
    ".cta", ".gpu", ".sys", ".gl", ".nc",  ".ca",   ".cg",   ".cs",      ".cv", ".lu",
    ".wb",  ".wt",  ".v2",  ".v4", ".uni", ".sync", ".weak", ".aligned", NULL,
};

static bool is_among(struct token modifier, const char *const *names)
{
    while (*names && !ptx_token_is(modifier, *names))
        names++;
    return *names != NULL;
}

bool ptx_parse_type(struct token modifier, struct type *type)
{
    for (size_t i = 0; i < LENGTH(types); i++) {
        if (ptx_token_is(modifier, types[i].name)) {
            *type = types[i].type;
            return true;
        }
    }
    return false;
}

bool ptx_parse_space(struct token modifier, enum space *space)
{
    for (size_t i = 0; i < LENGTH(spaces); i++) {
        if (ptx_token_is(modifier, spaces[i].name)) {
            *space = spaces[i].space;
            return true;
        }
    }
    return false;
}

static bool parse_rounding(struct token modifier, struct instruction *in)
{
    for (size_t i = 0; i < LENGTH(roundings); i++) {
        if (ptx_token_is(modifier, roundings[i].name)) {
            in->rounding = roundings[i].rounding;
            in->rounds_to_integer = roundings[i].to_integer;
            return true;
        }
    }
    return false;
}

/* False if the modifier is left to be part of the opcode's name. */
static bool apply_modifier(struct token modifier, struct instruction *in)
{
    if (ptx_parse_type(modifier, in->type.kind == UNTYPED ? &in->type : &in->source_type) ||
        ptx_parse_space(modifier, &in->space) || parse_rounding(modifier, in))
        return true;
    if (is_among(modifier, orderings)) {
        in->synchronizes = true;
        return true;
    }
    return is_among(modifier, ignored);
}

struct instruction ptx_parse_mnemonic(const struct lexer *lexer, struct token mnemonic)
{
    struct instruction in = {.type = {UNTYPED, 64}, .rounding = FE_TONEAREST};
    for (size_t i = 0; i < MAX_INPUTS; i++)
        in.inputs[i] = CONSTANT_ZERO;

    char name[128] = "";
    size_t name_length = 0;
    if (mnemonic.length >= sizeof name)
        ptx_unsupported(lexer, mnemonic, "instruction");
    for (size_t at = 0; at < mnemonic.length;) {
        struct token part = {mnemonic.start + at, 1};
        while (++at < mnemonic.length && mnemonic.start[at] != '.')
            part.length++;
        if (name_length == 0 || !apply_modifier(part, &in)) {
            memcpy(name + name_length, part.start, part.length);
            name_length += part.length;
        }
    }

    const struct opcode *opcode = ptx_find_opcode(name, in.type.kind);
    if (!opcode)
        ptx_unsupported(lexer, mnemonic, "instruction");
    in.run = opcode->run;
    in.form = opcode->form;
    return in;
}
