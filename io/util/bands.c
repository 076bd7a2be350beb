#include "bands.h"

#include <stdlib.h>
#include <string.h>

bool band_reserve(struct band *band, size_t more)
{
    if (more <= band->capacity - band->size)
        return true;
    uint8_t *bytes = realloc(band->bytes, band->size + more);
    if (bytes) {
        band->bytes = bytes;
        band->capacity = band->size + more;
    }
    return bytes != NULL;
}

struct round {
    struct bands *bands;
    struct writer *writer;
    size_t count;
};

static void encode(void *data, size_t index)
{
    const struct round *round = data;
    struct band *band = &round->bands->ready[index];
    band->size = 0;
    band->is_encoded = round->bands->encode(round->writer, band);
}

static bool emit(void *data, size_t index)
{
    const struct round *round = data;
    const struct band *band = &round->bands->ready[index];
    return band->is_encoded ? round->bands->emit(round->writer, band)
                            : writer_fail_memory(round->writer);
}

static bool finish_round(struct round *round)
{
    struct bands *bands = round->bands;
    struct writer *writer = round->writer;
    if (!execute(writer->options.executor, (struct tasks){round->count, encode, emit, round}))
        return false;
    if (round->count > 0) {
        const struct band *last = &bands->ready[round->count - 1];
        size_t row_bytes = image_row_bytes(&writer->image);
        memcpy(bands->above, last->samples + (last->rows - 1) * row_bytes, row_bytes);
    }
    round->count = 0;
    return true;
}

static void add_band(struct round *round, const uint8_t *samples, uint64_t first_row, uint64_t rows)
{
    const struct image *image = &round->writer->image;
    struct band *band = &round->bands->ready[round->count];
    band->above = round->count > 0 ? band[-1].samples + (band[-1].rows - 1) * image_row_bytes(image)
                  : first_row > 0  ? round->bands->above
                                   : NULL;
    band->samples = samples;
    band->rows = rows;
    band->number = first_row / round->bands->rows;
    band->is_last = first_row + rows == image->height;
    round->count++;
}

static bool keep_waiting(struct bands *bands, struct writer *writer, const uint8_t *samples,
                         uint64_t rows)
{
    size_t row_bytes = image_row_bytes(&writer->image);
    if (!bands->waiting && !(bands->waiting = malloc(bands->rows * row_bytes)))
        return writer_fail_memory(writer);
    memcpy(bands->waiting + bands->waiting_rows * row_bytes, samples, rows * row_bytes);
    bands->waiting_rows += rows;
    return true;
}

bool bands_write(struct bands *bands, struct writer *writer, struct block block)
{
    const size_t row_bytes = image_row_bytes(&writer->image);
    if (!bands->above && !(bands->above = malloc(row_bytes)))
        return writer_fail_memory(writer);
    struct round round = {bands, writer, 0};
    for (uint64_t done = 0; done < block.rows;) {
        const uint8_t *samples = block.samples + done * row_bytes;
        uint64_t first_row = writer->rows_written + done - bands->waiting_rows;
        uint64_t rows = min_u64(bands->rows, writer->image.height - first_row);
        uint64_t taken = min_u64(rows - bands->waiting_rows, block.rows - done);
        done += taken;
        /* The place for waiting rows may be in use by this round. */
        if ((round.count == BANDS_AT_ONCE || taken < rows) && !finish_round(&round))
            return false;
        if (taken < rows && !keep_waiting(bands, writer, samples, taken))
            return false;
        if (taken == rows || bands->waiting_rows == rows) {
            add_band(&round, taken == rows ? samples : bands->waiting, first_row, rows);
            bands->waiting_rows = 0;
        }
    }
    return finish_round(&round);
}

void bands_free(struct bands *bands)
{
    free(bands->above);
    free(bands->waiting);
    for (size_t i = 0; i < BANDS_AT_ONCE; i++)
        free(bands->ready[i].bytes);
}
