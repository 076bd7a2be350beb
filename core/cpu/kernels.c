#include "kernels.h"

#include "error.h"

#include <stdlib.h>

static const struct kernels *portable(void)
{
    return &portable_kernels;
}

static const struct kernels *avx2_if_supported(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt"))
        return &avx2_kernels;
#endif
    return NULL;
}

const struct kernel_level kernel_levels[] = {
    {"portable", portable},
    {"avx2", avx2_if_supported},
    {NULL, NULL},
};

sparsehist_status kernels_choose(const struct kernels **kernels, sparsehist_error *error)
{
    const char *cap = getenv("SPARSEHIST_CPU");
    bool capped = cap && *cap;
    for (const struct kernel_level *level = kernel_levels; level->name; level++) {
        const struct kernels *found = level->find();
        if (found)
            *kernels = found;
        if (capped && strcmp(cap, level->name) == 0)
            return SPARSEHIST_OK;
    }
    if (capped)
        return FAIL_ARGUMENT(error, "the variable SPARSEHIST_CPU must be portable or avx2");
    return SPARSEHIST_OK;
}
