#include "base/sized.h"

#include "base/error.h"

#include <sparsehist.h>
#include <string.h>

/* No struct will grow this large, so such a size was never set. */
#define MAX_STRUCT_SIZE 4096

sparsehist_status sized_check(const void *given, size_t smallest, const char *name,
                              sparsehist_error *error)
{
    if (!given)
        return FAIL_ARGUMENT(error, "the place for the %s is NULL", name);
    uint32_t size;
    memcpy(&size, given, sizeof size);
    if (size < smallest || size > MAX_STRUCT_SIZE)
        return FAIL_ARGUMENT(error, "%s.size is %u; set it to sizeof(%s)", name, size, name);
    return SPARSEHIST_OK;
}

sparsehist_status sized_read(const void *given, size_t smallest, void *copy, size_t size,
                             const char *name, sparsehist_error *error)
{
    memset(copy, 0, size);
    if (!given)
        return SPARSEHIST_OK;
    sparsehist_status status = sized_check(given, smallest, name, error);
    if (status)
        return status;
    uint32_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    for (size_t i = size; i < given_size; i++) {
        if (((const uint8_t *)given)[i])
            return FAIL_ARGUMENT(error, "%s uses fields that sparsehist %s does not know", name,
                                 sparsehist_version());
    }
    memcpy(copy, given, given_size < size ? given_size : size);
    return SPARSEHIST_OK;
}

void sized_write(void *place, const void *found, size_t size)
{
    uint32_t room;
    memcpy(&room, place, sizeof room);
    uint32_t filled = room < size ? room : (uint32_t)size;
    memset(place, 0, room);
    memcpy(place, found, filled);
    memcpy(place, &filled, sizeof filled);
}

_Static_assert(sizeof(size_t) == 8, "sparsehist needs a 64-bit platform");

const char *sparsehist_version(void)
{
    return SPARSEHIST_VERSION;
}
