/* A dialog with a preview, made from the operation's properties. */
#ifndef SPARSEHIST_GIMP2_DIALOG_H
#define SPARSEHIST_GIMP2_DIALOG_H

#include "filter.h"

/* Leaves the user's choices in the filter. False if they cancelled. */
gboolean dialog_run(filter *self);

#endif
