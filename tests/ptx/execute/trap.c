/* Faults inside a kernel. */
#include "machine.h"

#include <stdarg.h>
#include <stdio.h>

const char *ptx_file_of(const struct kernel *kernel, struct location location)
{
    const char *file = kernel->files[location.file];
    return file ? file : "?";
}

void ptx_trap(const struct warp *warp, unsigned lane, const char *format, ...)
{
    char what[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);

    struct block *block = warp->block;
    struct location location = block->current->location;
    ptx_fault("%s:%u: %s; thread %u of block (%u, %u, %u) of kernel %s",
              ptx_file_of(block->kernel, location), location.line, what, thread_of(warp, lane),
              block->index[0], block->index[1], block->index[2], block->kernel->name);
    longjmp(block->on_fault, 1);
}

void ptx_trap_undefined(const struct warp *warp, lane_mask lanes, const char *use)
{
    const struct block *block = warp->block;
    if (!block->undefined_load)
        ptx_trap(warp, first_lane(lanes), "%s depends on a shuffle from an absent lane", use);
    struct location load = block->undefined_load->location;
    ptx_trap(warp, first_lane(lanes), "%s depends on unwritten memory (last read at %s:%u)", use,
             ptx_file_of(block->kernel, load), load.line);
}
