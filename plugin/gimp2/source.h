/* A node that gives a part of a drawable. GEGL's own would need its modules to be loaded. */
#ifndef SPARSEHIST_GIMP2_SOURCE_H
#define SPARSEHIST_GIMP2_SOURCE_H

#include <libgimp/gimp.h>

/* A child of `graph`. A NULL `box` is the whole drawable. */
GeglNode *source_new(GeglNode *graph, gint32 drawable, const GeglRectangle *box);

#endif
