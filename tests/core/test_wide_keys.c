/* The edges of the shortcuts for wide keys: the window, the cube, and the search's zones. */
#include "../backend/random.h"
#include "expect.h"

#define PIXELS ((size_t)1 << 17)

static uint64_t keys[PIXELS];

/* All keys are `usual`, but for one `odd` one. Returns the method that counted them. */
static const char *count_one_odd_key(uint64_t usual, uint64_t odd, size_t place)
{
    for (size_t i = 0; i < PIXELS; i++)
        keys[i] = i == place ? odd : usual;
    sparsehist_context *context = must_start(OPTIONS(context, .threads = 1));
    sparsehist_histogram *histogram;
    assert_ok(sparsehist_count(context, &ROW(U64, keys, 1), NULL, &histogram, &error));
    const sparsehist_series *series = sparsehist_histogram_series(histogram, 0);
    uint64_t odd_row = odd > usual;
    assert_int_equal(series->distinct, 2);
    assert_int_equal(series->total, PIXELS);
    assert_int_equal(sparsehist_series_value(series, odd_row, 0).as.u, odd);
    assert_int_equal(sparsehist_series_value(series, 1 - odd_row, 0).as.u, usual);
    assert_int_equal(series->counts[odd_row], 1);
    assert_int_equal(series->counts[1 - odd_row], PIXELS - 1);
    const char *method = sparsehist_context_report(context)->algorithm;
    sparsehist_histogram_free(histogram);
    sparsehist_context_free(context);
    return method;
}

static void a_key_just_inside_or_outside_the_window_counts_wherever_it_comes(void **state)
{
    (void)state;
    const size_t places[] = {0, PIXELS / 2, PIXELS - 1};
    for (uint64_t gap = PIXELS / 2 - 1; gap <= PIXELS / 2; gap++) {
        const char *method = gap < PIXELS / 2 ? "table" : "sort";
        for (size_t i = 0; i < LENGTH(places); i++) {
            assert_string_equal(count_one_odd_key(0, gap, places[i]), method);
            assert_string_equal(count_one_odd_key(gap, 0, places[i]), method);
            assert_string_equal(count_one_odd_key(UINT64_MAX, UINT64_MAX - gap, places[i]), method);
            assert_string_equal(count_one_odd_key(UINT64_MAX - gap, UINT64_MAX, places[i]), method);
        }
    }
    assert_string_equal(count_one_odd_key(0, UINT64_MAX, PIXELS - 1), "sort");
}

/* Colours from `bricks` bricks of the cube, its first and last among them, against the sort. */
static const char *count_colors(uint32_t bricks, uint32_t threads)
{
    static uint8_t pixels[4 * PIXELS][3];
    uint64_t seed = bricks;
    for (size_t i = 0; i < LENGTH(pixels); i++) {
        uint32_t brick = random_below(&seed, bricks) * 32767 / (bricks - 1);
        for (size_t c = 0; c < 3; c++)
            pixels[i][c] = (uint8_t)((brick >> 5 * c) * 8 + random_below(&seed, 8));
    }
    sparsehist_view view = {sizeof view,    SPARSEHIST_U8,           .channels = 3,
                            .data = pixels, .width = LENGTH(pixels), .height = 1};
    const sparsehist_series *series[2];
    sparsehist_histogram *histograms[2];
    const char *method = NULL;
    for (size_t i = 0; i < 2; i++) {
        sparsehist_context *context = must_start(
            OPTIONS(context, .threads = threads,
                    .algorithm = i ? SPARSEHIST_ALGORITHM_AUTO : SPARSEHIST_ALGORITHM_SPARSE));
        assert_ok(sparsehist_count(context, &view, OPTIONS(count, .key = SPARSEHIST_KEY_COLOR),
                                   &histograms[i], &error));
        series[i] = sparsehist_histogram_series(histograms[i], 0);
        method = sparsehist_context_report(context)->algorithm;
        sparsehist_context_free(context);
    }
    assert_int_equal(series[1]->total, LENGTH(pixels));
    assert_int_equal(series[1]->distinct, series[0]->distinct);
    assert_memory_equal(series[1]->counts, series[0]->counts, series[0]->distinct * 8);
    for (uint64_t i = 0; i < 3 * series[0]->distinct; i++)
        assert_int_equal(sparsehist_series_value(series[1], i / 3, i % 3).as.u,
                         sparsehist_series_value(series[0], i / 3, i % 3).as.u);
    sparsehist_histogram_free(histograms[0]);
    sparsehist_histogram_free(histograms[1]);
    return method;
}

static void colors_count_the_same_in_the_cube_and_when_they_just_overflow_it(void **state)
{
    (void)state;
    assert_string_equal(count_colors(2, 1), "table");
    assert_string_equal(count_colors(4096, 1), "table");
    assert_string_equal(count_colors(4097, 1), "sort");
    assert_string_equal(count_colors(2048, 2), "table");
    assert_string_equal(count_colors(2049, 2), "sort");
}

/* Ascending, in stretches from every key to one in thousands. */
static void draw_keys(uint64_t *seed, size_t count)
{
    uint64_t key = one_in(seed, 2) ? 1 : random_bits(seed) / 2;
    uint32_t widest_bits = 1 + random_below(seed, 14);
    uint32_t gaps = 1;
    for (size_t i = 0; i < count; i++) {
        if (one_in(seed, 500))
            gaps = 1U << random_below(seed, widest_bits);
        keys[i] = key;
        key += 1 + random_below(seed, gaps);
    }
    if (one_in(seed, 4))
        keys[count - 1] = UINT64_MAX - 1;
}

static void every_key_and_its_neighbours_find_their_step(void **state)
{
    (void)state;
    static uint64_t probes[PIXELS];
    static double levels[PIXELS];
    for (uint64_t trial = 0; trial < 300; trial++) {
        uint64_t seed = trial;
        size_t count = 2 + random_below(&seed, 2U << trial % 14);
        draw_keys(&seed, count);
        sparsehist_view from = ROW(U64, keys, 1);
        sparsehist_view to = ROW(F64, levels, 1);
        from.width = count;
        sparsehist_histogram *histogram = must_count(from, SPARSEHIST_KEY_CHANNELS);
        sparsehist_curve *curve;
        assert_ok(sparsehist_curve_equalize(
            histogram, &from, OPTIONS(curve, .output_type = SPARSEHIST_F64), &curve, &error));

        from.data = probes;
        from.width = to.width = 3 * count;
        for (size_t i = 0; i < 3 * count; i++)
            probes[i] = keys[i / 3] + i % 3 - 1;
        assert_ok(sparsehist_apply(NULL, curve, &from, &to, &error));
        for (size_t i = 0; i < 3 * count; i++) {
            size_t row = i / 3;
            row -= row > 0 && probes[i] < keys[row];
            row += row + 1 < count && probes[i] == keys[row + 1];
            assert_true(levels[i] == (double)row / (double)(count - 1));
        }
        sparsehist_curve_free(curve);
        sparsehist_histogram_free(histogram);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_just_inside_or_outside_the_window_counts_wherever_it_comes),
        cmocka_unit_test(colors_count_the_same_in_the_cube_and_when_they_just_overflow_it),
        cmocka_unit_test(every_key_and_its_neighbours_find_their_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
