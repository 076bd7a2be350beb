#include "buffer.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/arithmetic.h"

enum {
    HUGE_PAGE = 2 << 20
};

void *buffer_allocate(size_t size)
{
    if (size < HUGE_PAGE)
        return malloc(size ? size : 1);
    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE, size) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(memory, size, MADV_HUGEPAGE); /* one page fault in place of 512 */
#endif
    return memory;
}

void limit_idle_memory(uint64_t bytes)
{
#ifdef M_MMAP_THRESHOLD
    int kept = (int)min_u64(max_u64(bytes, 1 << 18), 16 << 20);
    mallopt(M_MMAP_THRESHOLD, kept / 2);
    mallopt(M_TRIM_THRESHOLD, kept);
#endif
}
