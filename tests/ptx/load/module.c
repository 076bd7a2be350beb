#include "module.h"

#include "heap.h"
#include "mnemonic.h"

#include <stdlib.h>
#include <string.h>

struct declaration ptx_parse_declaration(struct lexer *lexer)
{
    struct declaration declaration = {0};
    struct token space = ptx_take(lexer);
    if (!ptx_parse_space(space, &declaration.space))
        ptx_unsupported(lexer, space, "directive");

    struct type type = {0};
    enum space pointee = SPACE_GENERIC;
    while (*lexer->next.start == '.') {
        struct token word = ptx_take(lexer);
        if (ptx_token_is(word, ".align"))
            ptx_take_number(lexer);
        else if (!ptx_parse_type(word, &type) && !ptx_token_is(word, ".ptr") &&
                 !ptx_parse_space(word, &pointee))
            ptx_unsupported(lexer, word, "attribute");
    }
    declaration.name = ptx_take(lexer);
    declaration.size = declaration.element_size = type.bits / 8;
    while (ptx_accept(lexer, "[")) {
        declaration.size *= ptx_at_number(lexer) ? ptx_take_number(lexer) : 0;
        ptx_expect(lexer, "]");
    }
    return declaration;
}

static void index_global(struct module *module, struct lexer *lexer)
{
    struct global global = {.declaration = ptx_parse_declaration(lexer)};
    if (ptx_accept(lexer, "="))
        global.initializer = lexer->next.start;
    ptx_skip_past(lexer, ";");
    APPEND(module->globals, module->global_count, global);
}

static void index_function(struct module *module, struct lexer *lexer)
{
    struct function function = {.signature = lexer->next.start};
    if (ptx_accept(lexer, "("))
        ptx_skip_past(lexer, ")");
    function.name = ptx_take(lexer);
    while (!ptx_token_is(lexer->next, "{"))
        if (ptx_token_is(ptx_take(lexer), ";"))
            return;
    ptx_skip_braces(lexer);
    APPEND(module->functions, module->function_count, function);
}

static void index_file(struct module *module, struct lexer *lexer)
{
    uint64_t number = ptx_take_number(lexer);
    struct token quoted = ptx_take(lexer);
    while (ptx_accept(lexer, ","))
        ptx_take_number(lexer);
    while (module->file_count <= number)
        APPEND(module->files, module->file_count, NULL);
    module->files[number] =
        memcpy(ptx_allocate(quoted.length, 1), quoted.start + 1, quoted.length - 2);
}

static void index_statement(struct module *module, struct lexer *lexer)
{
    if (ptx_accept(lexer, ".visible") || ptx_accept(lexer, ".extern") || ptx_accept(lexer, ".weak"))
        return;
    if (ptx_accept(lexer, ".version") || ptx_accept(lexer, ".target") ||
        ptx_accept(lexer, ".address_size")) {
        do
            ptx_take(lexer);
        while (ptx_accept(lexer, ","));
    } else if (ptx_accept(lexer, ".entry") || ptx_accept(lexer, ".func")) {
        index_function(module, lexer);
    } else if (ptx_accept(lexer, ".file")) {
        index_file(module, lexer);
    } else if (ptx_accept(lexer, ".section")) {
        ptx_take(lexer);
        ptx_skip_braces(lexer);
    } else {
        index_global(module, lexer);
    }
}

struct module *ptx_module_new(char *text)
{
    struct module *module = ptx_allocate(1, sizeof *module);
    module->text = text;
    APPEND(module->files, module->file_count, NULL);
    for (struct lexer lexer = ptx_lexer_at(text, text); lexer.next.length;)
        index_statement(module, &lexer);
    return module;
}

void ptx_module_free(struct module *module)
{
    if (!module)
        return;
    for (size_t i = 0; i < module->file_count; i++)
        free(module->files[i]);
    free(module->files);
    free(module->functions);
    free(module->globals);
    free(module->text);
    free(module);
}

const struct function *ptx_find_function(const struct module *module, struct token name)
{
    for (size_t i = 0; i < module->function_count; i++)
        if (ptx_tokens_equal(module->functions[i].name, name))
            return &module->functions[i];
    return NULL;
}

struct global *ptx_find_global(const struct module *module, struct token name)
{
    for (size_t i = 0; i < module->global_count; i++)
        if (ptx_tokens_equal(module->globals[i].declaration.name, name))
            return &module->globals[i];
    return NULL;
}

static uint64_t parse_initial_value(const struct module *module, struct lexer *lexer)
{
    if (ptx_at_number(lexer))
        return ptx_take_number(lexer);
    bool wrapped = ptx_accept(lexer, "generic") && ptx_accept(lexer, "(");
    struct token name = ptx_take(lexer);
    struct global *global = ptx_find_global(module, name);
    if (!global)
        ptx_unsupported(lexer, name, "initializer");
    if (wrapped)
        ptx_expect(lexer, ")");
    uint64_t address = ptx_global_address(module, global);
    return address + (ptx_accept(lexer, "+") ? ptx_take_number(lexer) : 0);
}

static void initialize(const struct module *module, const struct global *global, uint8_t *bytes)
{
    const struct declaration *declaration = &global->declaration;
    struct lexer lexer = ptx_lexer_at(module->text, global->initializer);
    bool is_list = ptx_accept(&lexer, "{");
    for (size_t at = 0; at < declaration->size; at += declaration->element_size) {
        uint64_t value = parse_initial_value(module, &lexer);
        memcpy(bytes + at, &value, declaration->element_size);
        if (!ptx_accept(&lexer, ","))
            break;
    }
    ptx_expect(&lexer, is_list ? "}" : ";");
}

uint64_t ptx_global_address(const struct module *module, struct global *global)
{
    if (global->address)
        return global->address;
    global->address = ptx_heap_allocate(global->declaration.size, ANY_DEVICE);
    struct allocation *allocation = ptx_heap_find(global->address);
    if (!allocation)
        ptx_quit(EXIT_FAILURE, "out of host memory");
    memset(allocation->written, 1, allocation->size);
    if (global->initializer)
        initialize(module, global, allocation->bytes);
    return global->address;
}
