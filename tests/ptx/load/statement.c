/* One instruction: its guard, mnemonic and operands. */
#include "decoder.h"

#include "mnemonic.h"

#include <string.h>

struct instruction ptx_make(const struct decoder *decoder, const char *mnemonic)
{
    return ptx_parse_mnemonic(&decoder->lexer, (struct token){mnemonic, strlen(mnemonic)});
}

void ptx_emit(struct decoder *decoder, struct instruction in)
{
    in.location = ptx_current_location(decoder);
    in.text_offset = (uint32_t)(decoder->lexer.next.start - decoder->lexer.text);
    APPEND(decoder->kernel->code, decoder->kernel->code_count, in);
}

static void emit_branch(struct decoder *decoder, struct instruction branch, struct token label)
{
    APPEND(decoder->branches, decoder->branch_count,
           (struct mark){label, decoder->kernel->code_count});
    ptx_emit(decoder, branch);
}

static operand emit_helper(struct decoder *decoder, const char *mnemonic, operand a, operand b)
{
    struct instruction in = ptx_make(decoder, mnemonic);
    in.outputs[in.output_count++] = ptx_new_register(decoder);
    in.inputs[in.input_count++] = a;
    in.inputs[in.input_count++] = b;
    ptx_emit(decoder, in);
    return in.outputs[0];
}

static struct symbol parse_term(struct decoder *decoder)
{
    struct lexer *lexer = &decoder->lexer;
    if (ptx_at_number(lexer))
        return (struct symbol){.value = ptx_constant(decoder, ptx_take_number(lexer))};
    return ptx_look_up(decoder, ptx_take(lexer));
}

static operand parse_value(struct decoder *decoder)
{
    if (ptx_accept(&decoder->lexer, "!"))
        return emit_helper(decoder, "not.pred", parse_term(decoder).value, CONSTANT_ZERO);
    operand value = parse_term(decoder).value;
    if (ptx_accept(&decoder->lexer, "+"))
        return emit_helper(decoder, "add.u64", value, parse_term(decoder).value);
    return value;
}

static void add_input(struct decoder *decoder, struct instruction *in, operand input)
{
    if (in->input_count == MAX_INPUTS)
        ptx_unsupported(&decoder->lexer, decoder->lexer.next, "number of operands before");
    in->inputs[in->input_count++] = input;
}

static void parse_address(struct decoder *decoder, struct instruction *in)
{
    struct symbol base = parse_term(decoder);
    add_input(decoder, in, base.value);
    /* The arguments of a call are in local memory, whatever the mnemonic says. */
    if (base.space != SPACE_GENERIC)
        in->space = base.space;
    if (ptx_accept(&decoder->lexer, "+"))
        in->offsets[in->input_count - 1] = (int32_t)ptx_take_number(&decoder->lexer);
    ptx_expect(&decoder->lexer, "]");
}

static void parse_input(struct decoder *decoder, struct instruction *in)
{
    struct lexer *lexer = &decoder->lexer;
    if (ptx_accept(lexer, "[")) {
        parse_address(decoder, in);
    } else if (ptx_accept(lexer, "{")) {
        do
            add_input(decoder, in, parse_value(decoder));
        while (ptx_accept(lexer, ","));
        ptx_expect(lexer, "}");
    } else {
        add_input(decoder, in, parse_value(decoder));
    }
}

static void parse_outputs(struct decoder *decoder, struct instruction *in)
{
    struct lexer *lexer = &decoder->lexer;
    size_t limit = in->form == FORM_VALUE ? 1 : MAX_OUTPUTS;
    bool is_vector = ptx_accept(lexer, "{");
    do {
        struct token name = ptx_take(lexer);
        operand output = ptx_look_up(decoder, name).value;
        if (output < 0 || in->output_count == limit)
            ptx_unsupported(lexer, name, "result");
        in->outputs[in->output_count++] = output;
    } while (ptx_accept(lexer, is_vector ? "," : "|"));
    if (is_vector)
        ptx_expect(lexer, "}");
    ptx_accept(lexer, ",");
}

static void parse_operands(struct decoder *decoder, struct instruction *in, struct token mnemonic)
{
    struct lexer *lexer = &decoder->lexer;
    if (in->form == FORM_VALUE || in->form == FORM_VALUES || in->form == FORM_COLLECTIVE ||
        in->form == FORM_BARRIER_VOTE)
        parse_outputs(decoder, in);
    if (!ptx_token_is(lexer->next, ";")) {
        do
            parse_input(decoder, in);
        while (ptx_accept(lexer, ","));
    }
    bool is_barrier = in->form == FORM_BARRIER || in->form == FORM_BARRIER_VOTE;
    if (is_barrier && in->input_count != 1 + in->output_count)
        ptx_unsupported(lexer, mnemonic, "barrier for part of a block");
}

/* The list of a brx.idx follows its label, as `.branchtargets a, b, c;`. */
static struct lexer find_branch_targets(const struct decoder *decoder, struct token name)
{
    for (size_t i = decoder->label_count; i-- > 0;) {
        struct token label = decoder->labels[i].label;
        if (ptx_tokens_equal(label, name)) {
            struct lexer list = ptx_lexer_at(decoder->lexer.text, label.start);
            ptx_skip_past(&list, ":");
            ptx_expect(&list, ".branchtargets");
            return list;
        }
    }
    ptx_unsupported(&decoder->lexer, name, "branch table");
}

/* A branch table becomes a chain of comparisons. */
static void decode_branch_table(struct decoder *decoder)
{
    operand index = parse_value(decoder);
    ptx_expect(&decoder->lexer, ",");
    struct lexer list = find_branch_targets(decoder, ptx_take(&decoder->lexer));
    uint64_t entry = 0;
    do {
        struct instruction branch = ptx_make(decoder, "bra");
        branch.guarded = true;
        branch.guard = emit_helper(decoder, "setp.eq.u32", index, ptx_constant(decoder, entry++));
        emit_branch(decoder, branch, ptx_take(&list));
    } while (ptx_accept(&list, ","));
    ptx_emit(decoder, ptx_make(decoder, "trap"));
}

static void decode_plain(struct decoder *decoder, struct token mnemonic, struct instruction guard)
{
    struct instruction in = ptx_parse_mnemonic(&decoder->lexer, mnemonic);
    in.guarded = guard.guarded;
    in.guard_negated = guard.guard_negated;
    in.guard = guard.guard;
    if (in.form == FORM_BRANCH) {
        bool returns = ptx_token_is(decoder->lexer.next, ";");
        emit_branch(decoder, in, returns ? RETURN_LABEL : ptx_take(&decoder->lexer));
    } else {
        parse_operands(decoder, &in, mnemonic);
        ptx_emit(decoder, in);
    }
}

void ptx_decode_instruction(struct decoder *decoder, struct token first)
{
    struct lexer *lexer = &decoder->lexer;
    struct instruction guard = {.guarded = ptx_token_is(first, "@")};
    if (guard.guarded) {
        guard.guard_negated = ptx_accept(lexer, "!");
        guard.guard = parse_term(decoder).value;
        decode_plain(decoder, ptx_take(lexer), guard);
    } else if (ptx_token_is(first, "call") || ptx_token_is(first, "call.uni")) {
        ptx_decode_call(decoder);
    } else if (ptx_token_is(first, "brx.idx") || ptx_token_is(first, "brx.idx.uni")) {
        decode_branch_table(decoder);
    } else {
        decode_plain(decoder, first, guard);
    }
    ptx_expect(lexer, ";");
}
