/* Large buffers. */
#ifndef CLI_BUFFER_H
#define CLI_BUFFER_H

#include <stddef.h>
#include <stdint.h>

/* Like malloc(), but never NULL for a size of 0, and quicker to fill. Release it with free(). */
void *buffer_allocate(size_t size);

/* From now on a thread keeps about `bytes` of what it frees, at most. By itself the C library lets
 * each keep a whole image's worth. */
void limit_idle_memory(uint64_t bytes);

#endif
