/* Which samples of a file count, as GDAL has it. This lies over a reader, and reduces all that the
 * file and its sidecars say to what the library takes: one exact nodata value, and a mask. */
#ifndef IO_VALIDITY_H
#define IO_VALIDITY_H

#include "sidecars.h"

/* A second file that is read in step: a .msk, or the image again for its palette's indices. */
struct mask_file {
    struct input input;
    struct reader reader;
    struct failure failure;
    const char *path;
    double hidden; /* the value of its samples that hides a pixel */
    bool is_of_indices;
    bool is_per_band;
    struct bytes row;
};

struct validity {
    struct reader *reader;
    struct sidecars sidecars;

    /* Of the first page, which the sidecars describe. A stack's like pages share their nodata. */
    bool has_aux_nodata;
    sparsehist_number nodata;
    struct bytes band_nodata; /* of sparsehist_number, if floats differ in it; each becomes NaN */
    bool has_nodata_values;
    struct mask_file *mask_file;

    struct bytes hidden_pixel; /* of the page being read, by NODATA_VALUES */
};

/* `reader` is open on `path`. Call validity_close() whatever the result; it accepts a zeroed one.
 */
bool validity_open(struct validity *validity, struct reader *reader, const char *path);
void validity_close(struct validity *validity);

/* In place of reader_page(), reader_start_page() and reader_read(). Floats that GDAL takes for
 * nodata become exactly that. */
struct image validity_page(const struct validity *validity, uint64_t page);
bool validity_start_page(struct validity *validity, uint64_t page);
bool validity_read(struct validity *validity, struct block block);

/* Whether the first page's mask is all in a .msk file. */
bool validity_has_mask_file(const struct validity *validity);

/* Moves floats that are not the image's nodata just far enough that GDAL sees it too. */
void keep_clear_of_nodata(const struct image *image, struct block block);

#endif
