#include "sized.h"

#include "error.h"

#include <string.h>

/* No struct will grow this large, so such a size was never set. */
#define LARGEST_SIZE 4096

sparsehist_status sized_read(const void *given, size_t smallest, void *copy, size_t size,
                             const char *name, sparsehist_error *error)
{
    memset(copy, 0, size);
    if (!given)
        return SPARSEHIST_OK;
    uint32_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < smallest || given_size > LARGEST_SIZE)
        return FAIL_ARGUMENT(error, "%s.size is %u; set it to sizeof(%s)", name, given_size, name);
    for (size_t i = size; i < given_size; i++) {
        if (((const uint8_t *)given)[i])
            return FAIL_ARGUMENT(error, "%s uses fields that sparsehist %s does not know", name,
                                 sparsehist_version());
    }
    memcpy(copy, given, given_size < size ? given_size : size);
    return SPARSEHIST_OK;
}
