/* The structs that start with their size. */
#ifndef SPARSEHIST_BASE_SIZED_H
#define SPARSEHIST_BASE_SIZED_H

#include <sparsehist.h>

/* The smallest size that a caller may give: up to the field that was last in the first release. */
// NOLINTNEXTLINE(bugprone-sizeof-expression): the field may be a pointer
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies `given`, or zeros for NULL, into `copy`. Fields that an older caller lacks become zero;
 * fields that only a newer caller knows must be zero. */
sparsehist_status sized_read(const void *given, size_t smallest, void *copy, size_t size,
                             const char *name, sparsehist_error *error);

#define SIZED_READ(type, last_required, given, copy, error) \
    sized_read(given, SIZE_THROUGH(type, last_required), copy, sizeof(type), #type, error)

/* For a struct that the library is to fill. */
sparsehist_status sized_check(const void *given, size_t smallest, const char *name,
                              sparsehist_error *error);

#define SIZED_CHECK(type, last_required, given, error) \
    sized_check(given, SIZE_THROUGH(type, last_required), #type, error)

/* Fills a checked struct as far as both sides know it, and zeroes the rest. */
void sized_write(void *place, const void *found, size_t size);

#endif
