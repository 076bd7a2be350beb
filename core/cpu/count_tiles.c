/* CLAHE's counts: each tile's part of a block, put in bins. */
#include "cpu.h"
#include "each_type.h"
#include "extract.h"
#include "rules/tiles.h"
#include "tally.h"

/* Below these a histogram of the part takes longer than finding each pixel's bin. */
#define LEAST_PIXELS_FOR_8_BITS (1 << 13)
#define LEAST_PIXELS_FOR_16_BITS (1 << 17)
#define LEAST_PIXELS_FOR_WIDE_KEYS (1 << 22) /* a sort can use several threads */

struct tile {
    const struct key_recipe *recipe;
    const struct tiles *tiles;
    uint64_t *bins;
};

SPECIALISED void add_keys(sparsehist_type type, struct tile tile, const void *keys, size_t count)
{
    const struct tiles tiles = *tile.tiles;
    const bool is_brightness = tile.recipe->kind != KEY_PACKED;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = raw_get(type_bytes(type) <= 4 ? 4 : 8, keys, i);
        tile.bins[bin_of_key(type, &tiles, is_brightness, key)]++;
    }
}

SPECIALISED void add_samples(sparsehist_type type, struct tile tile, const struct block *part)
{
    const struct tiles tiles = *tile.tiles;
    const struct raster source = part->source;
    for (int64_t y = 0, width = part->width, height = part->height; y < height; y++) {
        const uint8_t *row =
            raster_channel(&source, tile.recipe->channels[0]) + y * source.y_stride;
        for (int64_t x = 0; x < width; x++)
            tile.bins[bin_of_key(type, &tiles, false,
                                 raw_load(type_bytes(type), row + x * source.x_stride))]++;
    }
}

static void add_each_pixel(const struct cpu *cpu, struct tile tile, const struct block *part)
{
    const struct key_recipe *recipe = tile.recipe;
    bool are_all_keys = recipe->parts == 1 && !recipe->nodata.present &&
                        !recipe->skips_transparent && !part->mask.data;
    if (are_all_keys && recipe->type == SPARSEHIST_U8) {
        add_samples(SPARSEHIST_U8, tile, part);
        return;
    }
    if (are_all_keys && recipe->type == SPARSEHIST_U16) {
        add_samples(SPARSEHIST_U16, tile, part);
        return;
    }
    struct share share = share_of_block(part, 0, 1);
    for (struct span span; share_next(&share, &span);) {
        uint64_t keys[SPAN_PIXELS];
        bool saw_nan = false;
        size_t count = extract_keys(cpu->kernels, recipe, &span, keys, &saw_nan);
        FOR_TYPE(recipe->type, add_keys, tile, keys, count);
    }
}

static struct tile tile_of(const struct tile_job *job, uint32_t series, size_t index)
{
    const struct key_recipe *recipe = &job->count.recipes[series];
    const struct tiles *tiles = tiles_of_series(job->mappings[0], recipe);
    return (struct tile){recipe, tiles, tiles ? job->bins[series] + index * tiles->bins : NULL};
}

static sparsehist_status add_tallies(struct cpu *cpu, const struct tile_job *job, size_t index,
                                     const struct block *part, sparsehist_error *error)
{
    struct tally tallies[TABLES_AT_ONCE] = {0};
    sparsehist_status status = SPARSEHIST_OK;
    for (uint32_t first = 0; !status && first < job->count.recipe_count; first += TABLES_AT_ONCE) {
        uint32_t left = job->count.recipe_count - first;
        struct count_job some = {job->count.recipes + first,
                                 left < TABLES_AT_ONCE ? left : TABLES_AT_ONCE,
                                 job->count.algorithm};
        enum method method;
        status = cpu_backend.count(cpu, &some, part, tallies, &method, error);
        for (uint32_t i = 0; i < some.recipe_count; i++) {
            struct tile tile = tile_of(job, first + i, index);
            for (uint64_t row = 0; !status && tile.bins && row < tallies[i].distinct; row++)
                tile.bins[bin_of_key(tile.recipe->type, tile.tiles, tile.recipe->kind != KEY_PACKED,
                                     tallies[i].keys[row])] += tallies[i].counts[row];
            tally_free(&tallies[i]);
        }
    }
    return status;
}

static sparsehist_status count_part(struct cpu *cpu, const struct tile_job *job, size_t index,
                                    const struct block *part, sparsehist_error *error)
{
    unsigned bits = key_bits(job->count.recipes);
    if (block_pixels(part) >= (bits == 8    ? LEAST_PIXELS_FOR_8_BITS
                               : bits == 16 ? LEAST_PIXELS_FOR_16_BITS
                                            : LEAST_PIXELS_FOR_WIDE_KEYS))
        return add_tallies(cpu, job, index, part, error);
    for (uint32_t series = 0; series < job->count.recipe_count; series++) {
        struct tile tile = tile_of(job, series, index);
        if (tile.bins)
            add_each_pixel(cpu, tile, part);
    }
    return SPARSEHIST_OK;
}

sparsehist_status count_in_tiles(void *state, const struct tile_job *job, const struct block *block,
                                 sparsehist_error *error)
{
    sparsehist_status status = SPARSEHIST_OK;
    for (uint64_t row = 0; !status && row < axis_pieces(job->down); row++) {
        struct piece down = piece_in_block(job->down, row, block->y, block->height);
        for (uint64_t column = 0; !status && down.size && column < axis_pieces(job->across);
             column++) {
            struct piece across = piece_in_block(job->across, column, block->x, block->width);
            if (across.size == 0)
                continue;
            struct span corner = span_at(block, across.start, down.start, 0);
            struct block part = {
                across.size,        down.size, 1, block->channels, .source = corner.source,
                .mask = corner.mask};
            status = count_part(state, job, (size_t)down.tile * job->across.tiles + across.tile,
                                &part, error);
        }
    }
    return status;
}
