#include "machine.h"

static const struct opcode *const families[] = {
    ptx_move_opcodes,    ptx_integer_opcodes,    ptx_memory_opcodes, ptx_bit_opcodes,
    ptx_control_opcodes, ptx_convert_opcodes,    ptx_real_opcodes,   ptx_atomic_opcodes,
    ptx_async_opcodes,   ptx_collective_opcodes,
};

const struct opcode *ptx_find_opcode(const char *name, enum kind kind)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        for (const struct opcode *opcode = families[i]; opcode->name; opcode++)
            if ((opcode->kinds & kind) && *opcode->name == *name && strcmp(opcode->name, name) == 0)
                return opcode;
    return NULL;
}
