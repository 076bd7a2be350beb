/* PTX takes a new register for each value, thousands in a kernel, and a block's worth of those
 * would not fit in the cache. So registers whose lives do not overlap are given the same row. */
#include "decoder.h"

#include <stdlib.h>

#define MAX_MENTIONS (1 + MAX_INPUTS + MAX_OUTPUTS)

/* Instructions from `first` up to and including `last`. */
struct range {
    size_t first;
    size_t last;
};

struct life {
    struct range range;
    bool mentioned;
    bool starts_with_write;
    operand row;
};

/* What surrounds an instruction. */
struct site {
    bool is_target;
    size_t run_start;  /* no branch lands after this and up to here */
    struct range loop; /* the union of the overlapping loops around it, or just itself */
};

/* The operands that are not fixed registers or constants, reads first. */
static size_t list_mentions(struct instruction *in, operand *mentions[MAX_MENTIONS], size_t *reads)
{
    size_t count = 0;
    if (in->guarded && in->guard >= FIXED_REGISTERS)
        mentions[count++] = &in->guard;
    for (size_t i = 0; i < in->input_count; i++)
        if (in->inputs[i] >= FIXED_REGISTERS)
            mentions[count++] = &in->inputs[i];
    *reads = count;
    for (size_t i = 0; i < in->output_count; i++)
        if (in->outputs[i] >= FIXED_REGISTERS)
            mentions[count++] = &in->outputs[i];
    return count;
}

static struct site *find_sites(const struct kernel *kernel)
{
    struct site *sites = ptx_allocate(kernel->code_count, sizeof *sites);
    for (size_t at = 0; at < kernel->code_count; at++) {
        const struct instruction *in = &kernel->code[at];
        sites[at].loop = (struct range){at, at};
        if (in->form != FORM_BRANCH)
            continue;
        sites[in->target].is_target = true;
        if (in->target < at) {
            struct range loop = {sites[in->target].loop.first, at};
            for (size_t inside = loop.first; inside <= at; inside++)
                sites[inside].loop = loop;
        }
    }
    for (size_t at = 1; at < kernel->code_count; at++)
        sites[at].run_start = sites[at].is_target ? at : sites[at - 1].run_start;
    return sites;
}

static void stretch_over_loops(const struct kernel *kernel, struct life *lives)
{
    struct site *sites = find_sites(kernel);
    for (size_t i = 0; i < kernel->register_count; i++) {
        struct range *range = &lives[i].range;
        if (!lives[i].starts_with_write || sites[range->last].run_start > range->first)
            *range = (struct range){sites[range->first].loop.first, sites[range->last].loop.last};
    }
    free(sites);
}

static struct life *find_lives(const struct kernel *kernel)
{
    struct life *lives = ptx_allocate(kernel->register_count, sizeof *lives);
    for (size_t at = 0; at < kernel->code_count; at++) {
        operand *mentions[MAX_MENTIONS];
        size_t reads = 0;
        size_t count = list_mentions(&kernel->code[at], mentions, &reads);
        for (size_t i = 0; i < count; i++) {
            struct life *life = &lives[*mentions[i]];
            if (!life->mentioned) {
                life->mentioned = true;
                life->starts_with_write = i >= reads && !kernel->code[at].guarded;
                life->range.first = at;
            }
            life->range.last = at;
        }
    }
    stretch_over_loops(kernel, lives);
    return lives;
}

void ptx_compact_registers(struct kernel *kernel)
{
    struct life *lives = find_lives(kernel);
    size_t *free_from = ptx_allocate(kernel->register_count, sizeof *free_from);
    size_t rows = FIXED_REGISTERS;
    for (size_t at = 0; at < kernel->code_count; at++) {
        operand *mentions[MAX_MENTIONS];
        size_t reads = 0;
        size_t count = list_mentions(&kernel->code[at], mentions, &reads);
        for (size_t i = 0; i < count; i++) {
            struct life *life = &lives[*mentions[i]];
            if (!life->row) {
                size_t row = FIXED_REGISTERS;
                while (free_from[row] > life->range.first)
                    row++;
                free_from[row] = life->range.last + 1;
                rows = row < rows ? rows : row + 1;
                life->row = (operand)row;
            }
            *mentions[i] = life->row;
        }
    }
    kernel->register_count = rows;
    free(free_from);
    free(lives);
}
