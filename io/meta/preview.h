/* Previews lie in EXIF blocks, makers' notes and Photoshop's resources, under tags that differ by
 * maker and model, or under none once an editor has been there. So they are found by their form. */
#ifndef IO_META_PREVIEW_H
#define IO_META_PREVIEW_H

#include "io/util/bytes.h"

/* Overwrites each JPEG in `block` with zeros. Returns whether there was one. */
bool wipe_previews(uint8_t *block, size_t size);

#endif
