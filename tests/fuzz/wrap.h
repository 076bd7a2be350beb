/* Gets a fuzzer's bytes past the checksums and offsets that it would seldom guess. */
#ifndef FUZZ_WRAP_H
#define FUZZ_WRAP_H

#include "io/util/bytes.h"

/* Rights the checksum of each chunk, if the file is a PNG. */
void mend_png(struct bytes *file);

/* A sound image that holds `block`, less its first four bytes. Those are a PNG chunk's name, or 0,
 * a TIFF type and a big-endian tag. */
struct bytes wrap_metadata(const struct bytes *block);

#endif
