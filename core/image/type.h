/* Sample types, and numbers to and from samples. */
#ifndef SPARSEHIST_IMAGE_TYPE_H
#define SPARSEHIST_IMAGE_TYPE_H

#include "base/number.h"
#include "image/sample.h"

static inline bool type_exists(sparsehist_type type)
{
    return type >= SPARSEHIST_U8 && type <= SPARSEHIST_F64;
}

sparsehist_number number_of_key(sparsehist_type type, uint64_t key);

/* Floats round. Absent for NaN, and for a number that an integer type cannot hold. */
struct nodata nodata_of_number(sparsehist_type type, sparsehist_number number);

/* The same value in another type; absent if that type cannot hold it exactly. */
struct nodata nodata_in_type(sparsehist_type from, struct nodata nodata, sparsehist_type to);

#endif
