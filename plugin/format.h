/* Which babl format an image is worked on in, and what the library calls that format. */
#ifndef SPARSEHIST_PLUGIN_FORMAT_H
#define SPARSEHIST_PLUGIN_FORMAT_H

#include <babl/babl.h>
#include <sparsehist.h>

/* The format of `source` itself wherever the library can read that, so that no sample is
 * converted. Otherwise the nearest that it can read, in the same space. `source` may be NULL. */
const Babl *working_format(const Babl *source);

/* A view without pixels, of a format that working_format() returned. */
sparsehist_view view_of_format(const Babl *format);

#endif
