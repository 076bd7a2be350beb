#include "deflate.h"

#include <isa-l/igzip_lib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bytes.h"

enum {
    END_OF_BLOCK = 256,
    LONGEST_CODE = 15,
    /* The codes come from the first bytes of each stretch, a quarter of all. */
    STRETCH = 1024,
    SAMPLED = 256,
};

size_t deflate_room(size_t size)
{
    return size / 8 * LONGEST_CODE + 1024;
}

size_t deflate_with_matches(const uint8_t *bytes, size_t size, uint8_t *out)
{
    struct {
        struct isal_zstream stream;
        uint8_t level[ISAL_DEF_LVL1_DEFAULT];
    } *state = malloc(sizeof *state);
    if (!state)
        return 0;
    struct isal_zstream *stream = &state->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = state->level;
    stream->level_buf_size = sizeof state->level;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->next_out = out;
    stream->avail_out = (uint32_t)deflate_room(size);
    size_t written = isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
    free(state);
    return written;
}

/* Equal neighbours would wait for one counter, so there are four of each. */
static void count_bytes(const uint8_t *bytes, size_t size, size_t of_each_stretch,
                        uint64_t counts[256])
{
    uint32_t copies[4][256] = {0};
    for (size_t start = 0; start < size; start += STRETCH) {
        size_t end = size - start < of_each_stretch ? size : start + of_each_stretch;
        for (size_t i = start; i + 4 <= end; i += 4) {
            for (size_t copy = 0; copy < 4; copy++)
                copies[copy][bytes[i + copy]]++;
        }
    }
    for (size_t value = 0; value < 256; value++)
        counts[value] =
            (uint64_t)copies[0][value] + copies[1][value] + copies[2][value] + copies[3][value];
}

size_t deflate_estimate(const uint8_t *bytes, size_t size)
{
    uint64_t counts[256];
    count_bytes(bytes, size, STRETCH, counts);
    float bits = 0;
    for (size_t value = 0; value < 256; value++) {
        if (counts[value] > 0)
            bits += (float)counts[value] * fmaxf(log2f((float)size / (float)counts[value]), 1);
    }
    return (size_t)bits / 8 + 100; /* the table of codes */
}

struct bit_writer {
    uint8_t *next;
    uint64_t bits;
    unsigned count;
};

static inline void put_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
}

/* Leaves fewer than 8 bits waiting, so 56 more have room. */
static inline void flush_bytes(struct bit_writer *writer)
{
    uint64_t stored = IS_BIG_ENDIAN ? __builtin_bswap64(writer->bits) : writer->bits;
    memcpy(writer->next, &stored, sizeof stored);
    writer->next += writer->count / 8;
    writer->bits >>= writer->count & 56;
    writer->count %= 8;
}

static size_t write_block(const struct isal_hufftables *tables, const uint8_t *bytes, size_t size,
                          uint8_t *out)
{
    memcpy(out, tables->deflate_hdr, tables->deflate_hdr_count);
    *out &= 0xfe; /* not the last block */
    unsigned spare = tables->deflate_hdr_extra_bits;
    struct bit_writer writer = {
        out + tables->deflate_hdr_count,
        tables->deflate_hdr[tables->deflate_hdr_count] & ((1U << spare) - 1), spare};
    const uint16_t *codes = tables->lit_table;
    const uint8_t *lengths = tables->lit_table_sizes;
    size_t i = 0;
    for (; i + 3 <= size; i += 3) {
        /* Joined first, so that they do not wait for the bits before them. */
        const size_t a = bytes[i], b = bytes[i + 1], c = bytes[i + 2];
        put_bits(&writer, codes[a] | (codes[b] | (uint64_t)codes[c] << lengths[b]) << lengths[a],
                 (unsigned)lengths[a] + lengths[b] + lengths[c]);
        flush_bytes(&writer);
    }
    for (; i < size; i++)
        put_bits(&writer, codes[bytes[i]], lengths[bytes[i]]);
    put_bits(&writer, codes[END_OF_BLOCK], lengths[END_OF_BLOCK]);

    /* An empty stored block ends at a whole byte. */
    writer.count = (writer.count + 3 + 7) & ~7U;
    flush_bytes(&writer);
    memcpy(writer.next, (const uint8_t[]){0, 0, 0xff, 0xff}, 4);
    return (size_t)(writer.next + 4 - out);
}

size_t deflate_without_matches(const uint8_t *bytes, size_t size, uint8_t *out)
{
    struct isal_huff_histogram histogram = {0};
    struct isal_hufftables tables;
    count_bytes(bytes, size, SAMPLED, histogram.lit_len_histogram);
    /* It gives a code to bytes that the sample missed too. */
    return isal_create_hufftables(&tables, &histogram) == 0 ? write_block(&tables, bytes, size, out)
                                                            : 0;
}
