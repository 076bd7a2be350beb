/* What sidecars are called, and whose they are. Letter case does not matter, as on the systems that
 * many come from. */
#ifndef IO_SIDECARS_NAMES_H
#define IO_SIDECARS_NAMES_H

#include <string.h>

#include "io/format.h"

/* Each search appends paths to `found`, each with its NUL, in the order that GDAL prefers. It goes
 * by a listing that is made once for each folder, and with `is_fresh` also sees newer files. */
#define FOR_PATHS(path, found)                                                               \
    for (const char *(path) = bytes_text(found); (path) < bytes_text(found) + (found)->size; \
         (path) += strlen(path) + 1)

/* `ending`, in lower case, follows the image's whole name. */
void find_sidecars(const char *image, const char *ending, bool is_fresh, struct bytes *found);
void find_world_files(const char *image, const struct format *format, bool is_fresh,
                      struct bytes *found);

/* Appends the name that GDAL tries first. */
void name_world_file(const char *image, const struct format *format, struct bytes *path);

/* Whether GDAL reads this format, and so looks beside it. */
bool format_has_sidecars(const struct format *format);

/* Whether `sidecar` belongs to a file other than `image`, which may be NULL. Appends that file's
 * path to `owner` unless it is NULL. */
bool find_other_owner(const char *sidecar, const char *image, struct bytes *owner);

/* Whether two paths are one entry of a folder, as they can be where case is ignored. */
bool are_one_file(const char *a, const char *b);

static inline const char *path_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
