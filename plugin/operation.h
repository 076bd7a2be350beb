/* The base of every operation. It counts the whole input when a render first needs it, keeps what
 * it learnt until that goes stale, and maps the region that is asked for. */
#ifndef SPARSEHIST_PLUGIN_OPERATION_H
#define SPARSEHIST_PLUGIN_OPERATION_H

#include <gegl-plugin.h>

#include "strips.h"

#define MENU_PATH "<Image>/Colors/Exact Histogram"

/* What a change undoes. Each includes those before it. */
typedef enum staleness {
    STALE_OUTPUT = 0,
    STALE_CURVE = 1,
    STALE_SECOND_PASS = 3,
    STALE_HISTOGRAM = 7,
} staleness;

/* What is known of the input. */
typedef struct survey {
    image_source image; /* at full size */
    sparsehist_view format;
    sparsehist_curve_options options;
    sparsehist_histogram *histogram;
    sparsehist_context *cuda; /* NULL on the CPU */
} survey;

typedef struct SparsehistOperation {
    GeglOperationFilter parent;

    /* The properties that all operations have. */
    gint color;
    gboolean linear;
    double amount;
    gint device;

    guint stale;             /* atomic */
    gint is_notifying;       /* atomic; of a change to its own properties */
    GMutex lock;             /* held while rendering; guards the rest */
    survey input;            /* without a histogram after a failure, which has been reported */
    sparsehist_curve *curve; /* NULL to pass the input through */
    int curve_level;
} SparsehistOperation;

typedef struct SparsehistOperationClass {
    GeglOperationFilterClass parent;

    sparsehist_operation kind;
    gboolean redraws;             /* it has properties that stale less than the histogram */
    gboolean depends_on_position; /* so each mipmap level needs a curve of its own */

    /* Optional: counts what the curve needs besides the histogram. */
    sparsehist_status (*second_pass)(SparsehistOperation *self, const survey *input,
                                     sparsehist_error *error);
    /* `page` is the image's box at the level being rendered. May leave `*curve` NULL. */
    sparsehist_status (*draw)(SparsehistOperation *self, const survey *input,
                              const GeglRectangle *page, sparsehist_curve **curve,
                              sparsehist_error *error);
} SparsehistOperationClass;

GType sparsehist_operation_get_type(void);

void operation_make_stale(SparsehistOperation *self, staleness what);

/* What a pad is connected to, without a format. Its box is empty where there is nothing to count:
 * no node, or one without bounds. */
image_source operation_source(SparsehistOperation *self, const char *pad);

/* The operations: one file each, and one row in module.c. */
GType sparsehist_clahe_get_type(void);
GType sparsehist_equalize_get_type(void);
GType sparsehist_match_get_type(void);
GType sparsehist_stretch_get_type(void);

#endif
