#include "table.h"

#include "extract.h"
#include "tally.h"

/* Neighbours in an 8-bit image are often equal, and an increment waits for the last one to the
 * same counter. So such tables come in copies, used in turn. */
#define COPIES 4
#define COPY_SIZE 256

#define RUN 32
#define READ_AHEAD 2048

size_t table_size(const struct key_recipe *recipe)
{
    return key_bits(recipe) == 8 ? COPIES * COPY_SIZE : 1 << 16;
}

/* `bits` of each value of `bytes` bytes are in use. */
SPECIALISED void add_all(unsigned bits, unsigned bytes, uint32_t *counters, const uint8_t *values,
                         int64_t stride, size_t count)
{
    const size_t copy_size = bits == 8 ? COPY_SIZE : 0;
    size_t done = 0;
    for (; done + COPIES <= count; done += COPIES) {
        for (size_t copy = 0; copy < COPIES; copy++)
            counters[copy * copy_size +
                     raw_load(bytes, values + (int64_t)(done + copy) * stride)]++;
    }
    for (; done < count; done++)
        counters[raw_load(bytes, values + (int64_t)done * stride)]++;
}

/* Copies of a 16-bit table would crowd the cache, so flat stretches are counted whole instead. */
static void add_packed_16(uint32_t *counters, const uint8_t *samples, size_t count)
{
    for (; count >= RUN; count -= RUN, samples += RUN * sizeof(uint16_t)) {
        prefetch_ahead(samples, READ_AHEAD);
        if (raw_load(8, samples) == raw_load(8, samples + 2) &&
            memcmp(samples, samples + 2, (RUN - 1) * sizeof(uint16_t)) == 0) {
            counters[raw_load(2, samples)] += RUN;
            continue;
        }
        /* Loads are the limit, so each takes two samples. */
#pragma GCC unroll 16
        for (size_t i = 0; i < RUN / 2; i++) {
            uint64_t two = raw_get(4, samples, i);
            counters[two & 0xffff]++;
            counters[two >> 16]++;
        }
    }
    add_all(16, 2, counters, samples, 2, count);
}

SPECIALISED void add_counted(unsigned bytes, struct table *table, const uint8_t *samples,
                             int64_t stride, size_t count, const uint8_t *counted)
{
    uint32_t *counters = table->counters;
    bool any_nan = false;
    for (size_t x = 0; x < count; x++) {
        uint64_t sample = raw_load(bytes, samples + (int64_t)x * stride);
        counters[(bytes == 1 ? x % COPIES * COPY_SIZE : 0) + sample] += counted[x];
        any_nan |= sample_is_nan(SPARSEHIST_F16, sample);
    }
    table->saw_nan |= any_nan && table->recipe->type == SPARSEHIST_F16;
}

void table_add_samples(struct table *table, const struct span *span, const uint8_t *counted)
{
    const uint8_t *samples = raster_channel(&span->source, table->recipe->channels[0]);
    int64_t stride = span->source.x_stride;
    bool is_8_bit = type_bytes(table->recipe->type) == 1;
    if (counted && is_8_bit)
        add_counted(1, table, samples, stride, span->pixels, counted);
    else if (counted)
        add_counted(2, table, samples, stride, span->pixels, counted);
    else if (is_8_bit)
        add_all(8, 1, table->counters, samples, stride, span->pixels);
    else if (stride == 2)
        add_packed_16(table->counters, samples, span->pixels);
    else
        add_all(16, 2, table->counters, samples, stride, span->pixels);
}

/* One pass, in which a load serves four samples and equal neighbours are three increments apart. */
void table_add_triples(struct table tables[3], const struct span *span)
{
    uint32_t *counters = tables[0].counters;
    const uint8_t *bytes = span->source.data;
    size_t left = span->pixels;
    for (; left >= COPIES; left -= COPIES, bytes += (size_t)3 * COPIES) {
        const uint32_t words[] = {(uint32_t)raw_get(4, bytes, 0), (uint32_t)raw_get(4, bytes, 1),
                                  (uint32_t)raw_get(4, bytes, 2)};
#pragma GCC unroll 12
        for (size_t i = 0; i < (size_t)3 * COPIES; i++) {
            size_t place = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? i % 4 : 3 - i % 4;
            uint32_t *copy = counters + (i % 3 * COPIES + i / 3) * COPY_SIZE;
            copy[words[i / 4] >> 8 * place & 0xff]++;
        }
    }
    for (size_t i = 0; i < 3 * left; i++)
        tables[i % 3].counters[bytes[i]]++;
}

void table_add_keys(struct table *table, const struct kernels *kernels, const struct span *span)
{
    uint32_t keys[SPAN_PIXELS];
    size_t count = extract_keys(kernels, table->recipe, span, keys, &table->saw_nan);
    if (key_bits(table->recipe) == 8)
        add_all(8, 4, table->counters, (const uint8_t *)keys, 4, count);
    else
        add_all(16, 4, table->counters, (const uint8_t *)keys, 4, count);
}

static void add_counters(uint32_t *restrict sum, const uint32_t *restrict more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum[i] += more[i];
}

void table_add_table(struct table *table, const struct table *other)
{
    add_counters(table->counters, other->counters, table_size(table->recipe));
    table->saw_nan |= other->saw_nan;
}

/* Leaves the samples that have a key, each under the bits that sample_of_key() gives. */
static void drop_invalid_samples(struct table *table)
{
    sparsehist_type type = table->recipe->type;
    uint32_t *counters = table->counters;
    if (type_is_float(type)) {
        uint64_t sign = type_sign_bit(type);
        counters[0] += counters[sign];
        counters[sign] = 0;
        for (uint64_t nan = float_infinity(type) + 1; nan < sign; nan++) {
            table->saw_nan |= counters[nan] || counters[sign | nan];
            counters[nan] = counters[sign | nan] = 0;
        }
    }
    if (table->recipe->nodata.present)
        counters[sample_of_key(type, table->recipe->nodata.key)] = 0;
}

SPECIALISED void append_used(sparsehist_type indexed_as, const uint32_t *counters,
                             struct tally *tally)
{
    struct tally rows = *tally;
    for (uint64_t key = 0; key <= type_last_key(indexed_as); key++) {
        uint32_t count = counters[sample_of_key(indexed_as, key)];
        if (count)
            tally_append(&rows, key, count);
        rows.total += count;
    }
    *tally = rows;
}

bool table_to_tally(struct table *table, struct tally *tally)
{
    const struct key_recipe *recipe = table->recipe;
    uint32_t *counters = table->counters;
    size_t size = (size_t)1 << key_bits(recipe);
    for (size_t copy = size; copy < table_size(recipe); copy += size)
        add_counters(counters, counters + copy, size);
    sparsehist_type indexed_as = size == COPY_SIZE ? SPARSEHIST_U8 : SPARSEHIST_U16;
    if (recipe->parts == 1) {
        indexed_as = recipe->type;
        drop_invalid_samples(table);
    }

    uint32_t distinct = 0;
    for (size_t i = 0; i < size; i++)
        distinct += counters[i] != 0;
    if (!tally_reserve(tally, distinct))
        return false;
    if (indexed_as == SPARSEHIST_U16)
        append_used(SPARSEHIST_U16, counters, tally);
    else
        append_used(indexed_as, counters, tally);
    tally->saw_nan = table->saw_nan;
    return true;
}
