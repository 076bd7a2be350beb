/* GIS programs keep coordinates, masks, overviews and statistics in files beside an image. They are
 * neither read nor changed here, so the user is told of them. */
#ifndef IO_SIDECARS_H
#define IO_SIDECARS_H

#include "failure.h"

/* Whether `path` is named as a sidecar of a file that exists beside it. Any other name costs no
 * system call. */
bool is_sidecar(const char *path);

void warn_of_sidecars(const char *input, const char *output, struct failure *failure);

#endif
