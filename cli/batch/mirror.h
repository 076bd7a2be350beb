/* The output folder, which mirrors the inputs' tree. */
#ifndef CLI_MIRROR_H
#define CLI_MIRROR_H

#include "files.h"

/* Chooses each output's name, and notes what stands in its way. Fails if two have one name. */
bool mirror_check(struct files *files, const struct options *options, struct failure *failure);

/* Makes the output folder, and clears it of the drafts that a killed run left. */
bool mirror_prepare(const struct files *files, const struct options *options,
                    struct failure *failure);

/* Makes the folders above `path` that are missing. */
bool make_folders_above(const char *path, struct failure *failure);

#endif
