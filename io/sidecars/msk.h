/* A new .msk file, for an output that cannot hold its mask. The marks wait in a scratch file, as
 * sidecars are written only once their image is whole. */
#ifndef IO_SIDECARS_MSK_H
#define IO_SIDECARS_MSK_H

#include "io/writer.h"

/* Zero is none. */
struct msk {
    struct image image; /* that it belongs to */
    const struct executor *executor;
    struct scratch bits;
    struct bytes row;
    uint64_t rows;
};

/* Whether this installation has TIFF, which such a file is. */
bool msk_can_be_written(void);

/* It is to hide what the image's mask does, and pixels of which every colour is its nodata. Call
 * msk_close() whatever the result. */
bool msk_open(struct msk *msk, const struct image *image, const struct writer *writer);
void msk_close(struct msk *msk);

static inline bool msk_is_open(const struct msk *msk)
{
    return msk->bits.stream;
}

/* Takes the image's next rows. */
bool msk_add(struct msk *msk, struct block block);

bool msk_write(const struct msk *msk, struct output *output);

#endif
