/* GIS programs keep nodata, coordinates, masks, overviews and statistics in files beside an image:
 * NAME.aux.xml, NAME.msk, NAME.ovr and world files. They are found and read as GDAL does it, and
 * describe the image's first page. */
#ifndef IO_SIDECARS_H
#define IO_SIDECARS_H

#include "io/sidecars/msk.h"
#include "io/sidecars/pam.h"
#include "output.h"
#include "reader.h"

/* Whether `path` is named as a sidecar of a file that exists beside it. Any other name costs no
 * system call. */
bool is_sidecar(const char *path);

/* Those of an input; of a link, its target's for each kind that it lacks. Zero is none. */
struct sidecars {
    struct pam pam;
    struct bytes world; /* the file's text */
    struct bytes world_path;
    struct bytes mask_path;
    struct stat image; /* that they belong to */
};

/* `reader` is open on `path`. Call sidecars_free() whatever the result. */
bool sidecars_read(struct sidecars *sidecars, const char *path, const struct reader *reader);
void sidecars_free(struct sidecars *sidecars);

/* Whether a file of this format, written to `output`, can have any. */
bool sidecars_suit(const struct format *format, const struct output *output);

/* What an output is to take over of its input's. */
struct sidecar_plan {
    const struct format *format; /* NULL if the output is no image */
    bool carries_world;
    bool carries_mask;     /* as a copy of the input's .msk */
    struct msk new_mask;   /* or as a new one, if this is open */
    struct bytes aux;      /* the text of its .aux.xml */
    const char *spared[4]; /* files that are in use, and must stay; any may be NULL */
};

/* output_commit(), with the sidecars of the plan, and without those of an older image. All are
 * written before any file changes. */
bool sidecars_commit(const struct sidecars *from, const struct sidecar_plan *plan,
                     struct output *output, bool syncs);

#endif
