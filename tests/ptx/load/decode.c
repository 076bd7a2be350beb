/* Kernels and the functions that they call. Each call is replaced by a copy of its function, so
 * there is no stack at run time, and no recursion. */
#include "decode.h"

#include "decoder.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CALL_DEPTH 64

static void decode_block(struct decoder *decoder);

static void decode_variable(struct decoder *decoder)
{
    struct declaration declaration = ptx_parse_declaration(&decoder->lexer);
    if (declaration.space == SPACE_PARAMETER)
        declaration.space = SPACE_LOCAL;
    ptx_declare_variable(decoder, declaration);
    ptx_expect(&decoder->lexer, ";");
}

static void decode_directive(struct decoder *decoder)
{
    struct lexer *lexer = &decoder->lexer;
    if (ptx_accept(lexer, ".loc"))
        ptx_decode_location(decoder);
    else if (ptx_accept(lexer, ".reg"))
        ptx_declare_registers(decoder);
    else if (ptx_accept(lexer, ".pragma") || ptx_accept(lexer, ".branchtargets"))
        ptx_skip_past(lexer, ";");
    else
        decode_variable(decoder);
}

static void decode_statement(struct decoder *decoder)
{
    struct lexer *lexer = &decoder->lexer;
    if (*lexer->next.start == '.') {
        decode_directive(decoder);
    } else if (*lexer->next.start == '{') {
        decode_block(decoder);
    } else if (!ptx_accept(lexer, ";")) {
        struct token first = ptx_take(lexer);
        if (ptx_accept(lexer, ":"))
            ptx_place_label(decoder, first);
        else
            ptx_decode_instruction(decoder, first);
    }
}

static void decode_block(struct decoder *decoder)
{
    struct scope scope = ptx_open_scope(decoder);
    ptx_expect(&decoder->lexer, "{");
    while (!ptx_accept(&decoder->lexer, "}"))
        decode_statement(decoder);
    ptx_close_scope(decoder, scope);
}

static void decode_body(struct decoder *decoder, struct scope parameters)
{
    while (!ptx_token_is(decoder->lexer.next, "{"))
        ptx_take(&decoder->lexer);
    decode_block(decoder);
    ptx_place_label(decoder, RETURN_LABEL);
    ptx_close_scope(decoder, parameters);
}

/* Makes the names in a function's list mean the variables in the caller's, if there is a list. */
static void bind_list(struct decoder *decoder, struct lexer *callee)
{
    struct lexer *caller = &decoder->lexer;
    if (!ptx_accept(callee, "("))
        return;
    bool has_list = ptx_accept(caller, "(");
    while (!ptx_accept(callee, ")")) {
        struct symbol argument = ptx_look_up(decoder, ptx_take(caller));
        argument.name = ptx_parse_declaration(callee).name;
        APPEND(decoder->symbols, decoder->symbol_count, argument);
        ptx_accept(caller, ",");
        ptx_accept(callee, ",");
    }
    if (has_list)
        ptx_expect(caller, ")");
    ptx_accept(caller, ",");
}

static struct token name_of_callee(struct lexer call)
{
    if (ptx_accept(&call, "(")) {
        ptx_skip_past(&call, ")");
        ptx_expect(&call, ",");
    }
    return call.next;
}

void ptx_decode_call(struct decoder *decoder)
{
    struct token name = name_of_callee(decoder->lexer);
    if (ptx_token_is(name, "__assertfail")) {
        ptx_emit(decoder, ptx_make(decoder, "trap"));
        ptx_skip_past(&decoder->lexer, ")");
        return;
    }
    const struct function *function = ptx_find_function(decoder->module, name);
    if (!function || decoder->call_depth == MAX_CALL_DEPTH)
        ptx_unsupported(&decoder->lexer, name, "external, indirect or recursive call");

    struct scope scope = ptx_open_scope(decoder);
    struct lexer callee = ptx_lexer_at(decoder->module->text, function->signature);
    bind_list(decoder, &callee);
    ptx_take(&callee);
    ptx_take(&decoder->lexer);
    ptx_accept(&decoder->lexer, ",");
    bind_list(decoder, &callee);

    struct lexer caller = decoder->lexer;
    decoder->lexer = callee;
    decoder->call_depth++;
    decode_body(decoder, scope);
    decoder->call_depth--;
    decoder->lexer = caller;
}

static void decode_entry(struct decoder *decoder)
{
    struct lexer *lexer = &decoder->lexer;
    struct scope scope = ptx_open_scope(decoder);
    ptx_skip_past(lexer, "(");
    while (!ptx_accept(lexer, ")")) {
        ptx_declare_variable(decoder, ptx_parse_declaration(lexer));
        ptx_accept(lexer, ",");
    }
    while (!ptx_token_is(lexer->next, "{")) {
        if (ptx_token_is(ptx_take(lexer), ".maxntid")) {
            decoder->kernel->max_threads = ptx_take_number(lexer);
            while (ptx_accept(lexer, ","))
                decoder->kernel->max_threads *= ptx_take_number(lexer);
        }
    }
    decode_body(decoder, scope);
    ptx_emit(decoder, ptx_make(decoder, "exit"));
    if (decoder->branch_count)
        ptx_unsupported(lexer, decoder->branches[0].label, "label");
}

static struct kernel *new_kernel(const struct module *module, const char *name)
{
    struct kernel *kernel = ptx_allocate(1, sizeof *kernel);
    size_t name_size = strlen(name) + 1;
    kernel->name = memcpy(ptx_allocate(name_size, 1), name, name_size);
    kernel->from_library = strstr(name, "_ZN3cub") == name || strstr(name, "_ZN6thrust") == name;
    kernel->files = module->files;
    kernel->register_count = FIXED_REGISTERS;
    APPEND(kernel->constants, kernel->constant_count, (struct row){0}); /* CONSTANT_ZERO */
    APPEND(kernel->shared.variables, kernel->shared.count, (struct variable){0}); /* dynamic */
    return kernel;
}

struct kernel *ptx_decode(const struct module *module, const char *name)
{
    const struct function *entry = ptx_find_function(module, (struct token){name, strlen(name)});
    if (!entry)
        ptx_quit(EXIT_FAILURE, "the PTX has no kernel %s", name);
    struct decoder decoder = {
        .module = module,
        .kernel = new_kernel(module, name),
        .lexer = ptx_lexer_at(module->text, entry->signature),
    };
    decode_entry(&decoder);
    free(decoder.symbols);
    free(decoder.labels);
    free(decoder.branches);
    free(decoder.positions);
    ptx_compact_registers(decoder.kernel);
    return decoder.kernel;
}

void ptx_kernel_free(struct kernel *kernel)
{
    if (!kernel)
        return;
    free(kernel->name);
    free(kernel->code);
    free(kernel->constants);
    free(kernel->shared.variables);
    free(kernel->local.variables);
    free(kernel->parameters.variables);
    free(kernel);
}
