/* A vector holds a pixel's four corners. Four pixels are then turned, so that adding up the corners
 * and all that follows is done for the four at once. */
#include "blend.h"

#include "rules/blend.h"

#define LEAST_PIXELS_BY_VALUE 224

typedef float four __attribute__((vector_size(16)));
typedef int32_t four_whole __attribute__((vector_size(16)));

#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (four_whole){__VA_ARGS__})
#endif

/* A part of a row within one cell. */
struct stretch {
    const float (*edges)[CORNERS];
    four present;
    bool has_empty_tile;
    float down;
    uint64_t first; /* the cell's first pixel, from which weights count however the row is cut */
    float first_weight;
    float weight_step;
    uint64_t end;
};

static inline four load_four(const float *from)
{
    four value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline struct stretch stretch_in(const struct tiles *tiles, uint32_t column,
                                        struct cell_run down)
{
    struct cell_run across = tiles->columns[column];
    const float(*edges)[CORNERS] =
        (const float(*)[CORNERS])tiles->cells + cell_offset(tiles, column, down.cell);
    four present = load_four(edges[tiles->bins + 1]);
    return (struct stretch){edges,
                            present,
                            present[0] * present[1] * present[2] * present[3] == 0,
                            down.weight,
                            across.first,
                            across.weight,
                            across.weight_step,
                            across.end};
}

static inline four corners_at(const struct stretch *stretch, struct place place)
{
    four start = load_four(stretch->edges[place.bin]);
    return start + place.fraction * (load_four(stretch->edges[place.bin + 1]) - start);
}

static inline four between(four from, four to, four weight)
{
    return from + weight * (to - from);
}

/* From two pixels' corners, the left and the right edge of each. */
static inline four blend_down(four first, four second, float down)
{
    return between(SHUFFLE(first, second, 0, 1, 4, 5), SHUFFLE(first, second, 2, 3, 6, 7),
                   (four){down, down, down, down});
}

static inline four blend_across(four first, four second, four across)
{
    return between(SHUFFLE(first, second, 0, 2, 4, 6), SHUFFLE(first, second, 1, 3, 5, 7), across);
}

/* Blends each of four pixels' corners. */
static inline four blend(const four pixels[4], four across, float down)
{
    return blend_across(blend_down(pixels[0], pixels[1], down),
                        blend_down(pixels[2], pixels[3], down), across);
}

static four without_empty_tiles(const struct stretch *stretch, uint32_t bins,
                                const struct place places[4], four across, four levels)
{
    const four present[4] = {stretch->present, stretch->present, stretch->present,
                             stretch->present};
    four weights = blend(present, across, stretch->down);
    for (unsigned i = 0; i < 4; i++)
        levels[i] = weights[i] > 0 ? levels[i] / weights[i]
                                   : ((float)places[i].bin + places[i].fraction) / (float)bins;
    return levels;
}

/* The levels, about 0 to 1, of the four pixels from `x` on. */
SPECIALISED four levels_at(const struct stretch *stretch, uint32_t bins, uint64_t x,
                           const struct place places[4])
{
    int64_t step = (int64_t)(x - stretch->first);
    four steps = (float)step + (four){0, 1, 2, 3};
    if (__builtin_expect(step >= 1 << 24, 0)) /* that sum would round twice */
        steps = (four){(float)step, (float)(step + 1), (float)(step + 2), (float)(step + 3)};
    four across = stretch->first_weight + steps * stretch->weight_step;
    const four pixels[4] = {corners_at(stretch, places[0]), corners_at(stretch, places[1]),
                            corners_at(stretch, places[2]), corners_at(stretch, places[3])};
    four levels = blend(pixels, across, stretch->down);
    if (__builtin_expect(stretch->has_empty_tile, 0))
        return without_empty_tiles(stretch, bins, places, across, levels);
    return levels;
}

/* Floats err by far less than half a step of 16 bits, so nothing needs clamping. */
static inline four_whole narrow_steps(four levels, sparsehist_type output)
{
    return __builtin_convertvector(levels * (float)type_last_key(output) + 0.5F, four_whole);
}

void blend_levels(sparsehist_type input, sparsehist_type output, const struct tiles *tiles,
                  uint64_t x, uint64_t y, const uint64_t *samples, size_t count, uint64_t *levels)
{
    if (tiles_are_padded(tiles)) {
        struct neighbours down = neighbours_at(tiles->down, y);
        for (size_t i = 0; i < count; i++)
            levels[i] =
                level_like_opencv(tiles, neighbours_at(tiles->across, x + i), down, samples[i]);
        return;
    }
    struct cell_run down = cell_run_at(tiles->down, y);
    uint32_t column = cell_run_at(tiles->across, x).cell;
    for (size_t done = 0; done < count; column++) {
        const struct stretch stretch = stretch_in(tiles, column, down);
        size_t end = stretch.end <= x ? 0 : stretch.end - x < count ? stretch.end - x : count;
        while (done < end) {
            size_t taken = end - done < 4 ? end - done : 4;
            struct place places[4] = {0};
            for (size_t i = 0; i < taken; i++)
                places[i] = place_in_tiles(input, tiles, samples[done + i]);
            four found = levels_at(&stretch, tiles->bins, x + done, places);
            for (size_t i = 0; i < taken; i++)
                levels[done++] = sample_of_level(output, found[i]);
        }
    }
}

struct line {
    const uint8_t *in;
    uint8_t *out;
    int64_t in_stride;
    int64_t out_stride;
};

SPECIALISED void blend_up_to_four(sparsehist_type type, const struct tiles *tiles,
                                  const struct stretch *stretch, uint64_t x, struct line *line,
                                  int64_t count)
{
    struct place places[4] = {0};
    for (int64_t i = 0; i < count; i++)
        places[i] = tiles->places[raw_load(type_bytes(type), line->in + i * line->in_stride)];
    four_whole steps = narrow_steps(levels_at(stretch, tiles->bins, x, places), type);
    for (int64_t i = 0; i < count; i++)
        raw_store(type_bytes(type), line->out + i * line->out_stride, (uint64_t)steps[i]);
    line->in += count * line->in_stride;
    line->out += count * line->out_stride;
}

static inline four edges_of_two(float edges[256][2], uint8_t first, uint8_t second)
{
    union {
        double pairs __attribute__((vector_size(16)));
        four edges;
    } both;
    double pairs[2];
    memcpy(&pairs[0], edges[first], sizeof *pairs);
    memcpy(&pairs[1], edges[second], sizeof *pairs);
    both.pairs = (__typeof__(both.pairs)){pairs[0], pairs[1]};
    return both.edges;
}

/* A long stretch has more pixels than 8 bits have values, so each value is blended down once.
 * `count` is a multiple of 4. */
static void blend_by_value(const struct tiles *tiles, const struct stretch *stretch, uint64_t x,
                           struct line *whole, int64_t count)
{
    float edges[256][2];
    for (size_t value = 0; value < 256; value += 2) {
        four two = blend_down(corners_at(stretch, tiles->places[value]),
                              corners_at(stretch, tiles->places[value + 1]), stretch->down);
        memcpy(edges[value], &two, sizeof two);
    }
    struct line line = *whole;
    const float first_weight = stretch->first_weight, weight_step = stretch->weight_step;
    four steps = (float)(int64_t)(x - stretch->first) + (four){0, 1, 2, 3};
    for (; count > 0; count -= 4, steps += 4) {
        four levels = blend_across(
            edges_of_two(edges, line.in[0], line.in[line.in_stride]),
            edges_of_two(edges, line.in[2 * line.in_stride], line.in[3 * line.in_stride]),
            first_weight + steps * weight_step);
        four_whole found = narrow_steps(levels, SPARSEHIST_U8);
        for (int64_t i = 0; i < 4; i++)
            line.out[i * line.out_stride] = (uint8_t)found[i];
        line.in += 4 * line.in_stride;
        line.out += 4 * line.out_stride;
    }
    *whole = line;
}

SPECIALISED void blend_line(sparsehist_type type, const struct tiles tiles, const struct span *span,
                            struct line line)
{
    struct cell_run down = cell_run_at(tiles.down, span->y);
    const uint64_t span_end = span->x + span->pixels;
    uint32_t column = cell_run_at(tiles.across, span->x).cell;
    for (uint64_t x = span->x; x < span_end; column++) {
        const struct stretch stretch = stretch_in(&tiles, column, down);
        uint64_t end = stretch.end < span_end ? stretch.end : span_end;
        if (type == SPARSEHIST_U8 && end >= x + LEAST_PIXELS_BY_VALUE && !stretch.has_empty_tile &&
            end - stretch.first < 1 << 24) {
            uint64_t count = (end - x) / 4 * 4;
            blend_by_value(&tiles, &stretch, x, &line, (int64_t)count);
            x += count;
        }
        for (; x + 4 <= end; x += 4)
            blend_up_to_four(type, &tiles, &stretch, x, &line, 4);
        if (x < end) {
            blend_up_to_four(type, &tiles, &stretch, x, &line, (int64_t)(end - x) % 4);
            x = end;
        }
    }
}

void blend_channel(sparsehist_type type, const struct tiles *tiles, const struct span *span,
                   uint32_t channel)
{
    struct line line = {raster_channel(&span->source, channel),
                        raster_channel(&span->destination, channel), span->source.x_stride,
                        span->destination.x_stride};
    if (tiles_are_padded(tiles))
        blend_like_opencv(type, tiles, span, channel);
    else if (type == SPARSEHIST_U8)
        blend_line(SPARSEHIST_U8, *tiles, span, line);
    else
        blend_line(SPARSEHIST_U16, *tiles, span, line);
}
