/* Compiled into each format's module, with DECODER and ENCODER defined. */
#include "format.h"

extern const struct decoder DECODER;
extern const struct encoder ENCODER __attribute__((weak)); /* a format may be only read */

__attribute__((visibility("default"))) const struct format_module sparsehist_format_module = {
    FORMAT_MODULE_ABI, SPARSEHIST_VERSION, &DECODER, &ENCODER};
