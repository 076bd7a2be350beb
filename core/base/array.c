#include "base/array.h"

#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* First touching 4 KiB pages costs more than sorting the keys in them. */
static void prefer_huge_pages(char *array, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    size_t lead = -(uintptr_t)array % HUGE_PAGE;
    if (bytes >= lead + HUGE_PAGE)
        (void)madvise(array + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
}

void *array_new(size_t items, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(items, item_size, &bytes))
        return NULL;
    char *array = malloc(bytes ? bytes : 1);
    if (array)
        prefer_huge_pages(array, bytes);
    return array;
}

void *array_shrink(void *array, size_t items, size_t item_size)
{
    void *shrunk = realloc(array, items ? items * item_size : 1);
    return shrunk ? shrunk : array;
}
