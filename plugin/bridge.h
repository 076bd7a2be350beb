/* The library's three passes over an image, on GEGL's pixels. Each runs on `cuda` or, where that is
 * NULL, on GEGL's threads. */
#ifndef SPARSEHIST_PLUGIN_BRIDGE_H
#define SPARSEHIST_PLUGIN_BRIDGE_H

#include "strips.h"

sparsehist_status bridge_count(sparsehist_context *cuda, const image_source *source,
                               sparsehist_operation operation,
                               const sparsehist_curve_options *options,
                               sparsehist_histogram **histogram, sparsehist_error *error);

/* What sparsehist_tiler_new() takes. */
typedef struct tiler_recipe {
    const sparsehist_histogram *histogram;
    sparsehist_view page;
    sparsehist_clahe_options clahe;
    const sparsehist_curve_options *options;
} tiler_recipe;

sparsehist_status tiler_from_recipe(sparsehist_context *context, const tiler_recipe *recipe,
                                    sparsehist_tiler **tiler, sparsehist_error *error);

sparsehist_status bridge_count_tiles(sparsehist_context *cuda, const image_source *source,
                                     const tiler_recipe *recipe, sparsehist_tiler **tiler,
                                     sparsehist_error *error);

typedef struct curve_use {
    const sparsehist_curve *curve;
    GeglRectangle page; /* the whole image, at the source's level */
    double amount;      /* of the result, against the original */
    GeglBuffer *destination;
} curve_use;

sparsehist_status bridge_apply(sparsehist_context *cuda, const image_source *source,
                               const curve_use *use, sparsehist_error *error);

#endif
