/* The base of every operation that maps an image through a curve built from all of it. It has the
 * properties `color` and `device`, and keeps the curve until something changes. */
#ifndef SPARSEHIST_PLUGIN_OPERATION_H
#define SPARSEHIST_PLUGIN_OPERATION_H

#include <gegl-plugin.h>
#include <sparsehist.h>

G_DECLARE_DERIVABLE_TYPE(SparsehistOperation, sparsehist_operation, SPARSEHIST, OPERATION,
                         GeglOperationFilter)

struct _SparsehistOperationClass { // NOLINT(bugprone-reserved-identifier): GObject's name for it
    GeglOperationFilterClass parent_class;

    sparsehist_status (*build_curve)(SparsehistOperation *self,
                                     const sparsehist_histogram *histogram,
                                     const sparsehist_view *format,
                                     const sparsehist_curve_options *options,
                                     sparsehist_curve **curve, sparsehist_error *error);
};

/* The operations: one file each, and one row in module.c. */
GType sparsehist_equalize_get_type(void);

#endif
