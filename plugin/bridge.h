/* Counting and mapping the pixels of a GeglBuffer, a strip at a time. */
#ifndef SPARSEHIST_PLUGIN_BRIDGE_H
#define SPARSEHIST_PLUGIN_BRIDGE_H

#include <gegl.h>
#include <sparsehist.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sparsehist_context, sparsehist_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sparsehist_counter, sparsehist_counter_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sparsehist_histogram, sparsehist_histogram_free)

/* Pixels that GEGL owns. */
typedef struct buffer_area {
    GeglBuffer *buffer;
    const Babl *format; /* from working_format() */
    GeglRectangle box;  /* not empty; at full size, whatever the level */
    int level;          /* GEGL's mipmap level: the pixels are 2^level times smaller */
} buffer_area;

/* Both calls run on `cuda` or, where that is NULL, on GEGL's threads. */

sparsehist_status bridge_count(sparsehist_context *cuda, const buffer_area *source,
                               const sparsehist_curve_options *options,
                               sparsehist_histogram **histogram, sparsehist_error *error);

sparsehist_status bridge_apply(sparsehist_context *cuda, const buffer_area *source,
                               const sparsehist_curve *curve, GeglBuffer *destination,
                               sparsehist_error *error);

#endif
