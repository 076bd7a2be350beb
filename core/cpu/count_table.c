/* Narrow keys: each thread counts its share into tables of its own, which are then added up. */
#include "cpu.h"
#include "pairs.h"
#include "parallel.h"
#include "table.h"

#include <stdlib.h>

#define LEAST_SAMPLES_A_WORKER ((uint64_t)1 << 19)

/* Clearing and folding the pairs takes about as long as they save on this many pixels. */
#define LEAST_PIXELS_FOR_PAIRS ((uint32_t)1 << 18)

struct worker {
    struct table tables[TABLES_AT_ONCE];
    uint32_t *pairs; /* NULL if they do not pay */
    uint32_t *memory;
};

struct counting {
    const struct kernels *kernels;
    const struct key_recipe *recipes;
    uint32_t recipe_count;
    const struct block *block;
    uint32_t worker_count;
    struct worker *workers;
};

static bool pairs_pay(const struct counting *counting)
{
    const struct block *block = counting->block;
    return counting->recipes->parts == 1 && type_bytes(counting->recipes->type) == 1 &&
           block->channels <= PAIRS_MOST_CHANNELS && block->channels < 2 * counting->recipe_count &&
           raster_is_packed(&block->source, block->channels, 1) &&
           block_pixels(block) / counting->worker_count >= LEAST_PIXELS_FOR_PAIRS;
}

static bool start_worker(const struct counting *counting, struct worker *worker)
{
    size_t each = table_size(counting->recipes);
    size_t tables = each * counting->recipe_count;
    size_t pairs = pairs_pay(counting) ? pairs_size(counting->block->channels) : 0;
    worker->memory = calloc(tables + pairs, sizeof *worker->memory);
    if (!worker->memory)
        return false;
    for (uint32_t i = 0; i < counting->recipe_count; i++)
        worker->tables[i] = (struct table){&counting->recipes[i], worker->memory + i * each, false};
    worker->pairs = pairs ? worker->memory + tables : NULL;
    return true;
}

static void add_samples(const struct counting *counting, struct worker *worker, struct span *span)
{
    uint8_t buffers[2][SPAN_PIXELS];
    const uint8_t *unmasked = span_unmasked(span, buffers[0]);
    const uint8_t *visible = unmasked;
    /* Alpha comes last, so the first recipe speaks for all the colour channels. */
    if (counting->recipes->skips_transparent)
        visible = span_not_transparent(span, counting->recipes->type, unmasked, buffers[1]);

    if (worker->pairs && !visible) {
        uint32_t paired = span->pixels / PAIRS_STRIDE * PAIRS_STRIDE;
        pairs_add(worker->pairs, span->channels, span->source.data, paired);
        span->source.data += paired * span->source.x_stride;
        span->pixels -= paired;
    }
    if (!visible && counting->recipe_count == 3 && span->channels == 3 &&
        type_bytes(counting->recipes->type) == 1 && raster_is_packed(&span->source, 3, 1)) {
        table_add_triples(worker->tables, span);
        return;
    }
    for (uint32_t i = 0; span->pixels > 0 && i < counting->recipe_count; i++) {
        bool skips_transparent = counting->recipes[i].skips_transparent;
        table_add_samples(&worker->tables[i], span, skips_transparent ? visible : unmasked);
    }
}

static void count_share(void *shared, uint32_t index)
{
    const struct counting *counting = shared;
    struct worker *worker = &counting->workers[index];
    if (!start_worker(counting, worker))
        return;
    struct share share = share_of_block(counting->block, index, counting->worker_count);
    struct span span;
    while (share_next(&share, &span)) {
        if (counting->recipes->parts == 1)
            add_samples(counting, worker, &span);
        else
            table_add_keys(&worker->tables[0], counting->kernels, &span);
    }
    for (uint32_t i = 0; worker->pairs && i < counting->recipe_count; i++)
        pairs_fold(worker->pairs, counting->block->channels, counting->recipes[i].channels[0],
                   worker->tables[i].counters);
}

bool count_in_tables(const struct cpu *cpu, const struct key_recipe *recipes, uint32_t recipe_count,
                     const struct block *block, struct tally *tallies)
{
    uint64_t samples = (uint64_t)block_pixels(block) * recipe_count * recipes->parts;
    uint32_t worker_count = workers_for(cpu->threads, samples, LEAST_SAMPLES_A_WORKER);
    struct worker *workers = calloc(worker_count, sizeof *workers);
    if (!workers)
        return false;
    struct counting counting = {cpu->kernels, recipes, recipe_count, block, worker_count, workers};
    run_in_parallel(worker_count, count_share, &counting);

    bool counted = true;
    for (uint32_t w = 0; w < worker_count; w++)
        counted &= workers[w].memory != NULL;
    for (uint32_t i = 0; counted && i < recipe_count; i++) {
        for (uint32_t w = 1; w < worker_count; w++)
            table_add_table(&workers[0].tables[i], &workers[w].tables[i]);
        counted = table_to_tally(&workers[0].tables[i], &tallies[i]);
    }
    for (uint32_t w = 0; w < worker_count; w++)
        free(workers[w].memory);
    free(workers);
    return counted;
}
