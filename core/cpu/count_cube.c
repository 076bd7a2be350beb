/* The 24-bit colours of a photograph fill a small part of the colour cube. Each thread counts into
 * bricks of 8 x 8 x 8 colours, made as they are met, so its counters stay in the cache. */
#include "attempt.h"
#include "base/array.h"
#include "extract.h"
#include "tally.h"

#include <stdlib.h>

#define BRICK_SIDE 8
#define BRICK_SIZE 512
#define BRICKS_A_SIDE 32
#define BRICKS (1 << 15)

/* With more bricks than this, or fewer pixels to each, sorting is faster. */
#define MOST_BRICKS (BRICKS / 3)
#define LEAST_PIXELS_A_BRICK 128

struct cube {
    /* Added to a place in a brick, it numbers its counter from 1. 0 until the brick is made. */
    uint32_t offsets[BRICKS];
    uint32_t *counters;
    uint32_t made;
    uint32_t most;
};

static bool add_places(struct cube *cube, uint32_t *restrict places, size_t count)
{
    uint32_t *counters = cube->counters;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t *offset = &cube->offsets[places[i] / BRICK_SIZE];
        if (__builtin_expect(*offset == 0, 0)) {
            if (cube->made == cube->most)
                return false;
            uint32_t *brick = counters + (size_t)cube->made++ * BRICK_SIZE;
            memset(brick, 0, BRICK_SIZE * sizeof *brick);
            *offset = (uint32_t)(brick - counters) - places[i] / BRICK_SIZE * BRICK_SIZE + 1;
        }
        places[i] += *offset;
        __builtin_prefetch(counters + places[i], 1);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        counters[(size_t)places[i] - 1]++;
    return true;
}

/* The colours that share their first two parts, with blue in the bricks that `made` has a bit for.
 */
static void drain_line(const struct cube *cube, uint32_t red, uint32_t green, uint32_t made,
                       struct tally *tally)
{
    uint32_t first_brick = (red / BRICK_SIDE * BRICKS_A_SIDE + green / BRICK_SIDE) * BRICKS_A_SIDE;
    uint32_t start = (red % BRICK_SIDE * BRICK_SIDE + green % BRICK_SIDE) * BRICK_SIDE;
    struct tally rows = *tally;
    for (; made; made &= made - 1) {
        uint32_t brick = (uint32_t)__builtin_ctz(made);
        uint32_t place = (first_brick + brick) * BRICK_SIZE + start;
        const uint32_t *counters =
            cube->counters + (place + cube->offsets[first_brick + brick] - 1);
        for (uint32_t blue = 0; blue < BRICK_SIDE; blue++) {
            rows.keys[rows.distinct] = red << 16 | green << 8 | (brick * BRICK_SIDE + blue);
            rows.counts[rows.distinct] = counters[blue];
            rows.distinct += counters[blue] != 0;
        }
    }
    *tally = rows;
}

static bool drain_cube(const struct cube *cube, struct tally *tally)
{
    uint64_t counters = (uint64_t)cube->made * BRICK_SIZE;
    if (!tally_reserve(tally, (counters < tally->total ? counters : tally->total) + 1))
        return false;
    uint32_t made[BRICKS / BRICKS_A_SIDE] = {0};
    for (uint32_t brick = 0; brick < BRICKS; brick++)
        made[brick / BRICKS_A_SIDE] |= (uint32_t)(cube->offsets[brick] != 0)
                                       << brick % BRICKS_A_SIDE;
    for (uint32_t red = 0; red < 256; red++) {
        for (uint32_t green = 0; green < 256; green++) {
            uint32_t along_blue = made[red / BRICK_SIDE * BRICKS_A_SIDE + green / BRICK_SIDE];
            if (along_blue)
                drain_line(cube, red, green, along_blue, tally);
        }
    }
    tally_trim(tally);
    return true;
}

static bool fill_cube(struct attempt *job, struct share share, struct cube *cube,
                      struct tally *tally)
{
    cube->most = share.pixels / LEAST_PIXELS_A_BRICK;
    cube->most = cube->most < MOST_BRICKS ? cube->most : MOST_BRICKS;
    cube->counters = array_new(cube->most, BRICK_SIZE * sizeof *cube->counters);
    bool fits = cube->counters != NULL;
    for (struct span span; fits && share_next(&share, &span);) {
        uint32_t keys[SPAN_PIXELS];
        size_t count = extract_keys(job->kernels, job->recipe, &span, keys, &tally->saw_nan);
        job->kernels->places_in_cube(keys, count);
        fits = !atomic_load(&job->abandoned) && add_places(cube, keys, count);
        tally->total += count;
    }
    return fits;
}

bool count_in_cube(struct attempt *attempt, struct share share, struct tally *tally)
{
    struct cube *cube = calloc(1, sizeof *cube);
    if (!cube)
        return false;
    bool is_counted = fill_cube(attempt, share, cube, tally) && drain_cube(cube, tally);
    free(cube->counters);
    free(cube);
    return is_counted;
}
