/* Encoding a page in bands of rows, in parallel. Where bands begin depends on the image alone, and
 * so do the file's bytes. */
#ifndef IO_UTIL_BANDS_H
#define IO_UTIL_BANDS_H

#include "io/writer.h"

enum {
    BANDS_AT_ONCE = 32
};

struct band {
    const uint8_t *samples;
    const uint8_t *above; /* the row before; NULL in the first band */
    uint64_t rows;
    uint64_t number;
    bool is_last;

    /* The encoder's results. It makes room with band_reserve(). */
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    uint32_t checksum;
    bool is_encoded; /* false if memory ran short */
};

/* Set the first three, and zero the rest. */
struct bands {
    uint64_t rows;
    bool (*encode)(const struct writer *writer, struct band *band); /* on any thread */
    bool (*emit)(struct writer *writer, const struct band *band);   /* in order */

    uint8_t *above;
    uint8_t *waiting; /* the rows of a band that a block has left unfinished */
    uint64_t waiting_rows;
    struct band ready[BANDS_AT_ONCE];
};

bool bands_write(struct bands *bands, struct writer *writer, struct block block);
void bands_free(struct bands *bands);

/* For `more` bytes after `size`. */
bool band_reserve(struct band *band, size_t more);

#endif
