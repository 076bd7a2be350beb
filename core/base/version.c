#include <sparsehist.h>

_Static_assert(sizeof(size_t) == 8, "sparsehist needs a 64-bit platform");

const char *sparsehist_version(void)
{
    return SPARSEHIST_VERSION;
}
