/* GIMP's selection, which decides the pixels that an operation counts. */
#ifndef SPARSEHIST_PLUGIN_SELECTION_H
#define SPARSEHIST_PLUGIN_SELECTION_H

#include <gegl.h>

typedef struct selection {
    GeglNode *node; /* renders how selected each pixel is; NULL if there is no selection */
    int x;          /* where the operation's origin lies in that node's output */
    int y;
} selection;

/* The selection through which GIMP blends the output of `filter`. There is none in a graph of any
 * other shape than GIMP's. */
selection selection_find(GeglNode *filter);

/* Shrinks `box` to what is selected in it at all, which may be nothing. Returns the pixels that
 * count, as nonzero in "Y u8": those at least half as selected as the most selected one. */
GeglBuffer *selection_to_mask(const selection *self, GeglRectangle *box);

#endif
