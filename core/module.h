/* Finding and loading the CUDA module, so that nothing else links to CUDA. */
#ifndef SPARSEHIST_MODULE_H
#define SPARSEHIST_MODULE_H

#include "backend.h"

/* The module stays loaded until the process ends: the CUDA runtime cannot safely be unloaded. */
sparsehist_status cuda_module_load(const struct device_module **module, sparsehist_error *error);

#endif
