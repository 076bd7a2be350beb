/* The property `amount`. */
#ifndef SPARSEHIST_PLUGIN_MIX_H
#define SPARSEHIST_PLUGIN_MIX_H

#include <sparsehist.h>

/* original = (1 - amount) original + amount result, to the nearest sample. Where the two have the
 * same bits, as alpha and NaN do, those stay. `type` is one that babl has. */
void mix_samples(sparsehist_type type, void *original, const void *result, size_t count,
                 double amount);

#endif
