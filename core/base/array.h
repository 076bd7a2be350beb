/* Allocating arrays that may be large. free() releases them. */
#ifndef SPARSEHIST_BASE_ARRAY_H
#define SPARSEHIST_BASE_ARRAY_H

#include <stdlib.h>

/* Not zeroed. NULL only if memory is short, even for no items. */
void *array_new(size_t items, size_t item_size);

/* Gives back the end of an array. Cannot fail. */
void *array_shrink(void *array, size_t items, size_t item_size);

#endif
