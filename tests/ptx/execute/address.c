#include "address.h"

#include "heap.h"

#include <inttypes.h>

static struct cell locate_global(const struct warp *warp, unsigned lane, uint64_t address,
                                 size_t size)
{
    const struct allocation *allocation = ptx_heap_find(address);
    const char *problem = ptx_heap_access_error(allocation, address, size);
    if (problem)
        ptx_trap(warp, lane, "%s", problem);
    if (allocation->device != ANY_DEVICE && allocation->device != warp->block->launch->device)
        ptx_trap(warp, lane, "memory of another device");
    size_t offset = address - allocation->address;
    uint8_t *written = allocation->written ? allocation->written + offset : NULL;
    return (struct cell){allocation->bytes + offset, written, false};
}

static size_t offset_in(const struct warp *warp, unsigned lane, const struct layout *layout,
                        const char *space, uint32_t address, size_t size)
{
    const struct block *block = warp->block;
    size_t number = (size_t)(address >> VARIABLE_SHIFT) - 1;
    size_t offset = address & low_bits(VARIABLE_SHIFT);
    struct variable variable = {0};
    if (layout == &block->kernel->shared && number == DYNAMIC_VARIABLE)
        variable = (struct variable){NULL, layout->size, block->launch->dynamic_shared};
    else if (number < layout->count)
        variable = layout->variables[number];
    if (offset + size > variable.size)
        ptx_trap(warp, lane, "out of bounds: %zu bytes at offset %zu of a %s variable of %zu", size,
                 offset, space, variable.size);
    return variable.offset + offset;
}

static struct cell locate_in(const struct warp *warp, unsigned lane, enum space space,
                             uint64_t address, size_t size)
{
    const struct block *block = warp->block;
    const struct kernel *kernel = block->kernel;
    size_t at = 0;
    switch (space) {
    case SPACE_SHARED:
        at = offset_in(warp, lane, &kernel->shared, "shared", address, size);
        return (struct cell){block->shared.bytes + at, block->shared.written + at, true};
    case SPACE_LOCAL:
        at = offset_in(warp, lane, &kernel->local, "local", address, size);
        at += thread_of(warp, lane) * kernel->local.size;
        return (struct cell){block->local.bytes + at, block->local.written + at, false};
    case SPACE_PARAMETER:
        at = offset_in(warp, lane, &kernel->parameters, "parameter", address, size);
        return (struct cell){block->launch->parameters + at, NULL, false};
    default:
        return locate_global(warp, lane, address, size);
    }
}

struct cell ptx_locate(const struct warp *warp, unsigned lane, const struct reference *reference)
{
    const struct instruction *in = warp->block->current;
    const struct row *base = input(warp, in, reference->input);
    if (base->undefined & lane_bit(lane))
        ptx_trap_undefined(warp, lane_bit(lane), "an address");
    uint64_t address = base->lane[lane] + (uint64_t)(int64_t)in->offsets[reference->input];
    if (address & (reference->alignment - 1))
        ptx_trap(warp, lane, "misaligned: %#" PRIx64 " is not a multiple of %zu", address,
                 reference->alignment);
    enum space space = reference->space;
    if (space == SPACE_GENERIC && address >> WINDOW_SHIFT < SPACE_GLOBAL)
        space = (enum space)(address >> WINDOW_SHIFT);
    return locate_in(warp, lane, space, address, reference->size);
}
