#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include "options.h"

/* The context for --device, --algorithm and --threads. */
bool device_open(const struct options *options, sparsehist_context **context,
                 struct failure *failure);

#endif
