/* The kernels that object files announce as they are loaded. */
#ifndef PTX_REGISTRY_H
#define PTX_REGISTRY_H

#include "kernel.h"

struct entry {
    const void *stub; /* the host function that stands for the kernel */
    const char *name;
    struct kernel *kernel;
    size_t max_dynamic_shared;
};

/* With its kernel decoded, or NULL. */
struct entry *ptx_find_entry(const void *stub);

#endif
