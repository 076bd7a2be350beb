/* libtiff skips Deflate's checksum where a chunk inflates to more than its size. A few writers do
 * pad their last strip, but about half of all damage has the same effect. */
#ifndef CLI_TIFF_CHECKSUM_H
#define CLI_TIFF_CHECKSUM_H

#include "directory.h"
#include "handle.h"

/* Fails if `chunk`, which libtiff decoded to `rows` rows of `pixels`, is damaged Deflate.
 * `pixels` may be NULL, which is slower. */
bool tiff_check_deflate(struct tiff_handle *handle, const struct tiff_layout *layout,
                        uint32_t chunk, const uint8_t *pixels, size_t rows);

#endif
