/* A vector holds a pixel's four corners. Four pixels are then turned, so that adding up the corners
 * and all that follows is done for the four at once. */
#include "cpu/apply/apply.h"

#define MIN_PIXELS_BY_VALUE 224

typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));

#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (int4){__VA_ARGS__})
#endif

/* A part of a row within one cell. */
struct cell_row {
    const float (*edges)[CORNERS];
    float4 present;
    bool has_empty_tile;
    float y_weight;
    uint64_t first; /* the cell's first pixel, from which weights count however the row is cut */
    float first_weight;
    float weight_step;
    uint64_t end;
};

static inline float4 load_four(const float *from)
{
    float4 value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline struct cell_row cell_row_in(const struct tiles *tiles, uint32_t column,
                                          struct cell_run y_run)
{
    struct cell_run x_run = tiles->columns[column];
    const float(*edges)[CORNERS] =
        (const float(*)[CORNERS])tiles->cells + cell_offset(tiles, column, y_run.cell);
    float4 present = load_four(edges[tiles->binning.bins + 1]);
    return (struct cell_row){edges,
                             present,
                             present[0] * present[1] * present[2] * present[3] == 0,
                             y_run.weight,
                             x_run.first,
                             x_run.weight,
                             x_run.weight_step,
                             x_run.end};
}

static inline float4 corners_at(const struct cell_row *row, struct place place)
{
    float4 start = load_four(row->edges[place.bin]);
    return start + place.fraction * (load_four(row->edges[place.bin + 1]) - start);
}

static inline float4 lerp_four(float4 from, float4 to, float4 weight)
{
    return from + weight * (to - from);
}

/* From two pixels' corners, the left and the right edge of each. */
static inline float4 lerp_y(float4 first, float4 second, float y_weight)
{
    return lerp_four(SHUFFLE(first, second, 0, 1, 4, 5), SHUFFLE(first, second, 2, 3, 6, 7),
                     (float4){y_weight, y_weight, y_weight, y_weight});
}

static inline float4 lerp_x(float4 first, float4 second, float4 x_weight)
{
    return lerp_four(SHUFFLE(first, second, 0, 2, 4, 6), SHUFFLE(first, second, 1, 3, 5, 7),
                     x_weight);
}

/* Blends each of four pixels' corners. */
static inline float4 blend(const float4 pixels[4], float4 x_weight, float y_weight)
{
    return lerp_x(lerp_y(pixels[0], pixels[1], y_weight), lerp_y(pixels[2], pixels[3], y_weight),
                  x_weight);
}

static float4 without_empty_tiles(const struct cell_row *row, uint32_t bins,
                                  const struct place places[4], float4 x_weight, float4 levels)
{
    const float4 present[4] = {row->present, row->present, row->present, row->present};
    float4 weights = blend(present, x_weight, row->y_weight);
    for (unsigned i = 0; i < 4; i++)
        levels[i] = weights[i] > 0 ? levels[i] / weights[i]
                                   : ((float)places[i].bin + places[i].fraction) / (float)bins;
    return levels;
}

/* The levels, about 0 to 1, of the four pixels from `x` on. */
ALWAYS_INLINE float4 levels_at(const struct cell_row *row, uint32_t bins, uint64_t x,
                               const struct place places[4])
{
    int64_t step = (int64_t)(x - row->first);
    float4 steps = (float)step + (float4){0, 1, 2, 3};
    if (__builtin_expect(step >= 1 << 24, 0)) /* that sum would round twice */
        steps = (float4){(float)step, (float)(step + 1), (float)(step + 2), (float)(step + 3)};
    float4 x_weight = row->first_weight + steps * row->weight_step;
    const float4 pixels[4] = {corners_at(row, places[0]), corners_at(row, places[1]),
                              corners_at(row, places[2]), corners_at(row, places[3])};
    float4 levels = blend(pixels, x_weight, row->y_weight);
    if (__builtin_expect(row->has_empty_tile, 0))
        return without_empty_tiles(row, bins, places, x_weight, levels);
    return levels;
}

/* Floats err by far less than half a step of 16 bits, so nothing needs clamping. */
static inline int4 narrow_steps(float4 levels, sparsehist_type output)
{
    return __builtin_convertvector(levels * (float)type_last_key(output) + 0.5F, int4);
}

void blend_levels(sparsehist_type input, sparsehist_type output, const struct tiles *tiles,
                  uint64_t x, uint64_t y, const uint64_t *samples, size_t count, uint64_t *levels)
{
    struct cell_run y_run = cell_run_at(tiles->y, y);
    uint32_t column = cell_run_at(tiles->x, x).cell;
    for (size_t done = 0; done < count; column++) {
        const struct cell_row row = cell_row_in(tiles, column, y_run);
        size_t end = row.end <= x ? 0 : row.end - x < count ? row.end - x : count;
        while (done < end) {
            size_t taken = end - done < 4 ? end - done : 4;
            struct place places[4] = {0};
            for (size_t i = 0; i < taken; i++)
                places[i] = place_in_bins(input, &tiles->binning, samples[done + i]);
            float4 found = levels_at(&row, tiles->binning.bins, x + done, places);
            for (size_t i = 0; i < taken; i++)
                levels[done++] = sample_of_level(output, tiles->binning.transfer, found[i]);
        }
    }
}

struct line {
    const uint8_t *in;
    uint8_t *out;
    int64_t in_stride;
    int64_t out_stride;
};

ALWAYS_INLINE void blend_up_to_four(sparsehist_type type, const struct tiles *tiles,
                                    const struct cell_row *row, uint64_t x, struct line *line,
                                    int64_t count)
{
    struct place places[4] = {0};
    for (int64_t i = 0; i < count; i++)
        places[i] =
            tiles->binning.places[raw_load(type_bytes(type), line->in + i * line->in_stride)];
    int4 steps = narrow_steps(levels_at(row, tiles->binning.bins, x, places), type);
    for (int64_t i = 0; i < count; i++)
        raw_store(type_bytes(type), line->out + i * line->out_stride, (uint64_t)steps[i]);
    line->in += count * line->in_stride;
    line->out += count * line->out_stride;
}

static inline float4 edges_of_two(float edges[256][2], uint8_t first, uint8_t second)
{
    union {
        double pairs __attribute__((vector_size(16)));
        float4 edges;
    } both;
    double pairs[2];
    memcpy(&pairs[0], edges[first], sizeof *pairs);
    memcpy(&pairs[1], edges[second], sizeof *pairs);
    both.pairs = (__typeof__(both.pairs)){pairs[0], pairs[1]};
    return both.edges;
}

/* A long row has more pixels than 8 bits have values, so each value is blended in y once.
 * `count` is a multiple of 4. */
static void blend_by_value(const struct tiles *tiles, const struct cell_row *row, uint64_t x,
                           struct line *whole, int64_t count)
{
    float edges[256][2];
    for (size_t value = 0; value < 256; value += 2) {
        float4 two = lerp_y(corners_at(row, tiles->binning.places[value]),
                            corners_at(row, tiles->binning.places[value + 1]), row->y_weight);
        memcpy(edges[value], &two, sizeof two);
    }
    struct line line = *whole;
    const float first_weight = row->first_weight, weight_step = row->weight_step;
    float4 steps = (float)(int64_t)(x - row->first) + (float4){0, 1, 2, 3};
    for (; count > 0; count -= 4, steps += 4) {
        float4 levels =
            lerp_x(edges_of_two(edges, line.in[0], line.in[line.in_stride]),
                   edges_of_two(edges, line.in[2 * line.in_stride], line.in[3 * line.in_stride]),
                   first_weight + steps * weight_step);
        int4 found = narrow_steps(levels, SPARSEHIST_U8);
        for (int64_t i = 0; i < 4; i++)
            line.out[i * line.out_stride] = (uint8_t)found[i];
        line.in += 4 * line.in_stride;
        line.out += 4 * line.out_stride;
    }
    *whole = line;
}

ALWAYS_INLINE void blend_line(sparsehist_type type, const struct tiles tiles,
                              const struct span *span, struct line line)
{
    struct cell_run y_run = cell_run_at(tiles.y, span->y);
    const uint64_t span_end = span->x + span->pixels;
    uint32_t column = cell_run_at(tiles.x, span->x).cell;
    for (uint64_t x = span->x; x < span_end; column++) {
        const struct cell_row row = cell_row_in(&tiles, column, y_run);
        uint64_t end = row.end < span_end ? row.end : span_end;
        if (type == SPARSEHIST_U8 && end >= x + MIN_PIXELS_BY_VALUE && !row.has_empty_tile &&
            end - row.first < 1 << 24) {
            uint64_t count = (end - x) / 4 * 4;
            blend_by_value(&tiles, &row, x, &line, (int64_t)count);
            x += count;
        }
        for (; x + 4 <= end; x += 4)
            blend_up_to_four(type, &tiles, &row, x, &line, 4);
        if (x < end) {
            blend_up_to_four(type, &tiles, &row, x, &line, (int64_t)(end - x) % 4);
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
    if (type == SPARSEHIST_U8)
        blend_line(SPARSEHIST_U8, *tiles, span, line);
    else
        blend_line(SPARSEHIST_U16, *tiles, span, line);
}
