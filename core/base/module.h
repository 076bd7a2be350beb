/* Finding and loading a module, so that its libraries cost nothing until they are needed. */
#ifndef SPARSEHIST_BASE_MODULE_H
#define SPARSEHIST_BASE_MODULE_H

#include <stddef.h>

/* The address of `symbol` in the module that the environment's `variable` names, or else in the
 * `file` beside this binary or in the install folder. It stays loaded until the process ends.
 * On failure NULL, with the reason in `why`, which is empty if there is no such module. */
void *module_load(const char *file, const char *variable, const char *symbol, char why[],
                  size_t why_size);

#endif
