/* How much memory there is, and how to say so. */
#ifndef CLI_BATCH_MEMORY_H
#define CLI_BATCH_MEMORY_H

#include <stdint.h>

/* The machine's memory, or less if the process's control group or limits allow less. */
uint64_t memory_available(void);

/* Such as "1.5 GiB". */
struct size_text {
    char text[24];
};
struct size_text size_as_text(uint64_t bytes);

/* From now on a thread keeps about `bytes` of what it frees, at most. By itself the C library lets
 * each keep a whole image's worth. */
void limit_idle_memory(uint64_t bytes);

#endif
