/* Names within a kernel: registers, variables and labels. */
#include "decoder.h"

#include "mnemonic.h"

#include <string.h>

static const struct {
    const char *name;
    operand value;
} fixed_registers[] = {
    {"_", REGISTER_DISCARD},
    {"%tid.x", REGISTER_THREAD},
    {"%tid.y", REGISTER_THREAD + 1},
    {"%tid.z", REGISTER_THREAD + 2},
    {"%ntid.x", REGISTER_BLOCK_SIZE},
    {"%ntid.y", REGISTER_BLOCK_SIZE + 1},
    {"%ntid.z", REGISTER_BLOCK_SIZE + 2},
    {"%ctaid.x", REGISTER_BLOCK},
    {"%ctaid.y", REGISTER_BLOCK + 1},
    {"%ctaid.z", REGISTER_BLOCK + 2},
    {"%nctaid.x", REGISTER_GRID_SIZE},
    {"%nctaid.y", REGISTER_GRID_SIZE + 1},
    {"%nctaid.z", REGISTER_GRID_SIZE + 2},
    {"%warpid", REGISTER_WARP},
    {"%laneid", REGISTER_LANE},
    {"%lanemask_eq", REGISTER_LANES_EQ},
    {"%lanemask_lt", REGISTER_LANES_LT},
    {"%lanemask_le", REGISTER_LANES_LE},
    {"%lanemask_gt", REGISTER_LANES_GT},
    {"%lanemask_ge", REGISTER_LANES_GE},
    {"%dynamic_smem_size", REGISTER_DYNAMIC_SHARED},
};

struct scope ptx_open_scope(const struct decoder *decoder)
{
    return (struct scope){decoder->symbol_count, decoder->label_count, decoder->branch_count};
}

static bool aim_branch(struct decoder *decoder, struct scope scope, struct mark branch)
{
    for (size_t i = scope.label_count; i < decoder->label_count; i++) {
        if (ptx_tokens_equal(decoder->labels[i].label, branch.label)) {
            decoder->kernel->code[branch.instruction].target = decoder->labels[i].instruction;
            return true;
        }
    }
    return false;
}

/* Branches to labels outside the scope are left for the scopes around it. */
void ptx_close_scope(struct decoder *decoder, struct scope scope)
{
    size_t left = scope.branch_count;
    for (size_t i = left; i < decoder->branch_count; i++)
        if (!aim_branch(decoder, scope, decoder->branches[i]))
            decoder->branches[left++] = decoder->branches[i];
    decoder->branch_count = left;
    decoder->label_count = scope.label_count;
    decoder->symbol_count = scope.symbol_count;
}

void ptx_place_label(struct decoder *decoder, struct token label)
{
    APPEND(decoder->labels, decoder->label_count,
           (struct mark){label, decoder->kernel->code_count});
}

operand ptx_constant(struct decoder *decoder, uint64_t value)
{
    struct kernel *kernel = decoder->kernel;
    for (size_t i = 0; i < kernel->constant_count; i++)
        if (kernel->constants[i].lane[0] == value)
            return ~(operand)i;
    struct row row = {0};
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        row.lane[lane] = value;
    APPEND(kernel->constants, kernel->constant_count, row);
    return ~(operand)(kernel->constant_count - 1);
}

operand ptx_new_register(struct decoder *decoder)
{
    return (operand)decoder->kernel->register_count++;
}

void ptx_declare_registers(struct decoder *decoder)
{
    struct lexer *lexer = &decoder->lexer;
    struct type type;
    struct token type_name = ptx_take(lexer);
    if (!ptx_parse_type(type_name, &type))
        ptx_unsupported(lexer, type_name, "register type");
    do {
        struct symbol symbol = {.name = ptx_take(lexer), .value = ptx_new_register(decoder)};
        if (ptx_accept(lexer, "<")) {
            symbol.family_size = ptx_take_number(lexer);
            decoder->kernel->register_count += symbol.family_size;
            ptx_expect(lexer, ">");
        }
        APPEND(decoder->symbols, decoder->symbol_count, symbol);
    } while (ptx_accept(lexer, ","));
    ptx_expect(lexer, ";");
}

/* A declaration that is met again, in another copy of its function, keeps its place. */
static size_t place_variable(struct layout *layout, struct declaration declaration)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->variables[i].declaration == declaration.name.start)
            return i;
    APPEND(layout->variables, layout->count,
           (struct variable){declaration.name.start, layout->size, declaration.size});
    layout->size += (declaration.size + 3) / 4 * 4;
    return layout->count - 1;
}

static struct symbol variable_symbol(struct decoder *decoder, struct declaration declaration)
{
    struct kernel *kernel = decoder->kernel;
    size_t number = DYNAMIC_VARIABLE;
    if (declaration.space == SPACE_GLOBAL || declaration.size >> VARIABLE_SHIFT)
        ptx_unsupported(&decoder->lexer, declaration.name, "variable");
    if (declaration.space == SPACE_LOCAL)
        number = place_variable(&kernel->local, declaration);
    else if (declaration.space == SPACE_PARAMETER)
        number = place_variable(&kernel->parameters, declaration);
    else if (declaration.size > 0)
        number = place_variable(&kernel->shared, declaration);
    operand address = ptx_constant(decoder, (uint64_t)(number + 1) << VARIABLE_SHIFT);
    return (struct symbol){declaration.name, 0, address, declaration.space};
}

void ptx_declare_variable(struct decoder *decoder, struct declaration declaration)
{
    struct symbol symbol = variable_symbol(decoder, declaration);
    APPEND(decoder->symbols, decoder->symbol_count, symbol);
}

static bool names_member(const struct symbol *symbol, struct token name, size_t *member)
{
    *member = 0;
    if (!symbol->family_size)
        return ptx_tokens_equal(symbol->name, name);
    size_t prefix = symbol->name.length;
    if (name.length <= prefix || memcmp(name.start, symbol->name.start, prefix) != 0)
        return false;
    for (size_t i = prefix; i < name.length; i++) {
        if (name.start[i] < '0' || name.start[i] > '9')
            return false;
        *member = *member * 10 + (size_t)(name.start[i] - '0');
    }
    return *member < symbol->family_size;
}

static struct symbol look_up_outside(struct decoder *decoder, struct token name)
{
    for (size_t i = 0; i < LENGTH(fixed_registers); i++)
        if (ptx_token_is(name, fixed_registers[i].name))
            return (struct symbol){.name = name, .value = fixed_registers[i].value};
    if (ptx_token_is(name, "WARP_SZ"))
        return (struct symbol){.name = name, .value = ptx_constant(decoder, WARP_SIZE)};
    struct global *global = ptx_find_global(decoder->module, name);
    if (!global)
        ptx_unsupported(&decoder->lexer, name, "name");
    if (global->declaration.space != SPACE_GLOBAL)
        return variable_symbol(decoder, global->declaration);
    operand address = ptx_constant(decoder, ptx_global_address(decoder->module, global));
    return (struct symbol){name, 0, address, SPACE_GLOBAL};
}

struct symbol ptx_look_up(struct decoder *decoder, struct token name)
{
    for (size_t i = decoder->symbol_count; i-- > 0;) {
        struct symbol symbol = decoder->symbols[i];
        size_t member = 0;
        if (names_member(&symbol, name, &member)) {
            symbol.value += (operand)member;
            return symbol;
        }
    }
    return look_up_outside(decoder, name);
}
