/* A format's module from another release. */
#include "io/format.h"

const struct format_module sparsehist_format_module = {.abi = FORMAT_MODULE_ABI + 1};
