/* Records which instructions run, for scripts/kernel_coverage.py, in the folder that
 * SPARSEHIST_PTX_COVERAGE names.
 *
 * An object file gets NAME.ptx, its text, and NAME.reached, a byte for each character of that.
 * All processes map the same files, so nothing has to be merged, or saved before one ends. */
#ifndef PTX_COVERAGE_H
#define PTX_COVERAGE_H

#include <stddef.h>
#include <stdint.h>

struct coverage {
    uint8_t *reached; /* NULL if no folder is named */
    size_t size;
};

/* Of what an object file passes to __cudaRegisterFatBinary. */
struct coverage ptx_coverage_open(const void *wrapper);
void ptx_coverage_close(struct coverage coverage);

#endif
