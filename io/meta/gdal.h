/* GDAL's two tags. */
#ifndef IO_META_GDAL_H
#define IO_META_GDAL_H

#include "tags.h"

/* Of kind NONE if the text is no number. */
sparsehist_number gdal_parse_nodata(const char *text);

/* Reads the item NODATA_VALUES, if there is one. False if it has different values for the bands. */
bool gdal_pixel_nodata(const struct tags *tags, sparsehist_number *nodata);

/* Drops the items that describe stored values: statistics, scale, offset and unit. Those of a band
 * outside `changed` stay; NULL stands for all bands. */
void gdal_drop_stale_items(struct tags *tags, const uint32_t *changed, size_t changed_count,
                           bool keeps_nodata);

/* Gives the bands in `changed`, or all, the scale, offset and unit that `from` has for the same
 * band, or with `is_one_for_all` for its first. */
void gdal_copy_units(struct tags *tags, const struct tags *from, bool is_one_for_all,
                     uint32_t bands, const uint32_t *changed, size_t changed_count);

#endif
