#include "chunks.h"

#include <stdlib.h>
#include <string.h>
#include <tiff.h>

#include "unpack.h"

enum {
    MAX_QUEUED_BYTES = 8 << 20
};

/* A tile is padded. */
static uint32_t stored_rows(const struct tiff_chunk *chunk)
{
    return chunk->layout->is_tiled ? chunk->layout->chunk_height : (uint32_t)chunk->band.rows;
}

static void cut_out(const struct image *image, const struct tiff_chunk *chunk, uint8_t *samples)
{
    const struct tiff_layout *layout = chunk->layout;
    size_t row_bytes = tiff_chunk_row_bytes(layout);
    size_t pixels = min_u64(layout->chunk_width, layout->width - chunk->x);
    size_t size = tiff_chunk_samples(layout) * sparsehist_type_size(image->type);
    bool is_mask = layout->photometric == PHOTOMETRIC_MASK;
    if (is_mask || pixels < layout->chunk_width || chunk->band.rows < stored_rows(chunk))
        memset(samples, 0, row_bytes * stored_rows(chunk));
    for (size_t y = 0; y < chunk->band.rows; y++) {
        struct block from = block_part(image, chunk->band, y, 1);
        uint8_t *to = samples + y * row_bytes;
        for (size_t i = 0; is_mask && i < pixels; i++)
            to[i / 8] |= (uint8_t)((from.mask[chunk->x + i] != 0) << (7 - i % 8));
        if (!is_mask)
            copy_strided(from.samples + chunk->x * image_pixel_bytes(image) + chunk->first_byte,
                         image_pixel_bytes(image), to, size, pixels, size);
    }
}

static void encode_chunk(void *data, size_t index)
{
    struct tiff_queue *queue = data;
    struct tiff_chunk *chunk = &queue->chunks[index];
    uint8_t *samples = malloc(stored_rows(chunk) * tiff_chunk_row_bytes(chunk->layout));
    if (!samples)
        return;
    cut_out(&queue->writer->image, chunk, samples);
    tiff_store(chunk->layout, queue->is_big_endian, queue->writer->options.quality, samples,
               stored_rows(chunk), &chunk->stored);
}

static bool write_chunk(void *data, size_t index)
{
    struct tiff_queue *queue = data;
    struct writer *writer = queue->writer;
    struct tiff_chunk *chunk = &queue->chunks[index];
    struct tiff_stored *stored = &chunk->stored;
    if (*stored->message)
        return fail(writer->failure, writer->output->name, "cannot write TIFF: %s",
                    stored->message);
    if (!stored->bytes)
        return writer_fail_memory(writer);
    *chunk->size = stored->size;
    if (*chunk->offset == 0) {
        *chunk->offset = *queue->end;
        *queue->end += stored->size;
    }
    bool is_written = output_write_at(writer->output, *chunk->offset, stored->bytes, stored->size);
    free(stored->bytes);
    stored->bytes = NULL;
    return is_written;
}

bool tiff_queue_flush(struct tiff_queue *queue)
{
    bool is_written = worker_share_in_order(queue->writer->origin->options.worker, queue->count,
                                            encode_chunk, write_chunk, queue);
    while (queue->count > 0)
        free(queue->chunks[--queue->count].stored.bytes);
    queue->bytes = 0;
    return is_written;
}

bool tiff_queue_add(struct tiff_queue *queue, struct tiff_chunk chunk)
{
    queue->chunks[queue->count++] = chunk;
    queue->bytes += stored_rows(&chunk) * tiff_chunk_row_bytes(chunk.layout);
    return (queue->count < CHUNKS_AT_ONCE && queue->bytes < MAX_QUEUED_BYTES) ||
           tiff_queue_flush(queue);
}
