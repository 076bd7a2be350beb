#ifndef PTX_DECODE_H
#define PTX_DECODE_H

#include "module.h"

/* The kernel of that mangled name, with every function that it calls copied in. */
struct kernel *ptx_decode(const struct module *module, const char *name);
void ptx_kernel_free(struct kernel *kernel);

#endif
