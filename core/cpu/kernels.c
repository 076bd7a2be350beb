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

/* Slowest first. */
static const struct level {
    const char *name;
    const struct kernels *(*find)(void);
} levels[] = {
    {"portable", portable},
    {"avx2", avx2_if_supported},
};

sparsehist_status kernels_choose(const struct kernels **kernels, sparsehist_error *error)
{
    const char *cap = getenv("SPARSEHIST_CPU");
    bool capped = cap && *cap;
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        const struct kernels *found = levels[i].find();
        if (found)
            *kernels = found;
        if (capped && strcmp(cap, levels[i].name) == 0)
            return SPARSEHIST_OK;
    }
    if (capped)
        return FAIL_ARGUMENT(error, "the variable SPARSEHIST_CPU must be portable or avx2");
    return SPARSEHIST_OK;
}
