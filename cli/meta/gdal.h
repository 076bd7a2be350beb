/* GDAL's two tags. */
#ifndef CLI_GDAL_H
#define CLI_GDAL_H

#include "tags.h"

/* Of kind NONE if the text is no number. */
sparsehist_number gdal_parse_nodata(const char *text);

/* Reads the item NODATA_VALUES, if there is one. False if it has different values for the bands. */
bool gdal_pixel_nodata(const struct tags *tags, sparsehist_number *nodata);

/* Drops the items that describe stored values: statistics, scale, offset and unit. Those of a band
 * outside `changed` stay; NULL stands for all bands. */
void gdal_drop_stale_items(struct tags *tags, const char *changed, bool keeps_nodata);

#endif
