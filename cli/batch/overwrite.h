/* What a result must not take the place of. */
#ifndef CLI_BATCH_OVERWRITE_H
#define CLI_BATCH_OVERWRITE_H

#include "batch.h"

/* The kind of the regular file at `path`, if no format that we write could stand for it; else NULL.
 */
const char *irreplaceable_kind(const char *path, bool is_input);

/* Returns false. */
bool fail_irreplaceable(struct failure *failure, const char *path, const char *kind);

/* Of the report, and of the output unless that is a folder. */
bool check_overwrites(const struct batch *batch);

#endif
