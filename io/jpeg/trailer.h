/* What follows a JPEG's image. A motion photo's video is kept. Gain maps, depth maps and previews
 * are not, as they belong to the old pixels. */
#ifndef IO_JPEG_TRAILER_H
#define IO_JPEG_TRAILER_H

#include "io/reader.h"
#include "io/writer.h"

/* Fills the metadata's trailer, whose `start` is set. `claimed_size` is what XMP says of the video.
 * If the input is a pipe, `ahead` is as much of the trailer as was read with the image. */
bool jpeg_find_video(struct reader *reader, uint64_t claimed_size, const uint8_t *ahead);

bool jpeg_write_trailer(struct writer *writer);

#endif
