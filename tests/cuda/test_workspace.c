/* What a context keeps between calls, and what it sends to the GPU. */
#include "interpreter.h"

static void a_repeated_job_allocates_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < EVERY_PATH; i++) {
        struct trial trial = trial_new(&every_path[i], 20, 10);
        sparsehist_context *context = must_open_gpu(0, trial.job.algorithm);
        assert_right(&trial, context);
        assert_true(ptx.counters().mallocs > 0);
        ptx.reset();
        assert_right(&trial, context);
        assert_int_equal(ptx.counters().mallocs, 0);
        sparsehist_context_free(context);
        trial_free(&trial);
    }
}

static void no_job_sees_what_a_larger_or_smaller_one_left_behind(void **state)
{
    (void)state;
    const uint64_t heights[] = {10, 2, 30};
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    for (size_t h = 0; h < sizeof heights / sizeof *heights; h++) {
        for (size_t i = 0; i < EVERY_PATH; i++) {
            struct trial trial = trial_new(&every_path[i], 20, heights[h]);
            assert_right(&trial, context);
            trial_free(&trial);
        }
    }
    sparsehist_context_free(context);
}

static void samples_travel_once_for_all_channels_and_padding_never(void **state)
{
    (void)state;
    const struct job rgb = {"rgb", SPARSEHIST_U16, 3, .random_bits = 6};
    struct trial trial = trial_new(&rgb, 20, 10);
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    assert_right(&trial, context);
    assert_int_equal(ptx.counters().uploaded, sizeof(uint16_t[10][20][3]));
    sparsehist_context_free(context);
    trial_free(&trial);
}

static sparsehist_view rgb_view(uint16_t (*pixels)[3], uint64_t count)
{
    return (sparsehist_view){.size = sizeof(sparsehist_view),
                             .type = SPARSEHIST_U16,
                             .channels = 3,
                             .data = pixels,
                             .width = count,
                             .height = 1};
}

/* Sends `dark` to black and 1000 to white, on all three channels. */
static sparsehist_curve *linked_curve(uint16_t dark)
{
    uint16_t pixels[2][3] = {{dark, dark, dark}, {1000, 1000, 1000}};
    sparsehist_view view = rgb_view(pixels, 2);
    sparsehist_curve_options options = {.size = sizeof options, .color = SPARSEHIST_COLOR_LINKED};
    sparsehist_histogram *histogram;
    sparsehist_curve *curve;
    assert_int_equal(sparsehist_count(NULL, &view, NULL, &histogram, NULL), SPARSEHIST_OK);
    assert_int_equal(sparsehist_curve_equalize(histogram, &view, &options, &curve, NULL),
                     SPARSEHIST_OK);
    sparsehist_histogram_free(histogram);
    return curve;
}

/* Returns the bytes that it took to turn a pixel of 1500s into `expected`. */
static uint64_t upload_to_apply(sparsehist_context *context, const sparsehist_curve *curve,
                                uint16_t expected)
{
    uint16_t pixel[1][3] = {{1500, 1500, 1500}};
    sparsehist_view view = rgb_view(pixel, 1);
    ptx.reset();
    assert_int_equal(sparsehist_apply(context, curve, &view, &view, NULL), SPARSEHIST_OK);
    for (unsigned c = 0; c < 3; c++)
        assert_int_equal(pixel[0][c], expected);
    return ptx.counters().uploaded;
}

static void a_curve_travels_once_until_another_takes_its_place(void **state)
{
    (void)state;
    const uint64_t pixel = sizeof(uint16_t[3]);
    const uint64_t table = sizeof(uint16_t[65536]);
    sparsehist_curve *to_white = linked_curve(0);
    sparsehist_curve *to_black = linked_curve(2000);
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);

    assert_in_range(upload_to_apply(context, to_white, 65535), table, 2 * table - 1);
    assert_int_equal(upload_to_apply(context, to_white, 65535), pixel);
    assert_in_range(upload_to_apply(context, to_black, 0), table, 2 * table - 1);
    assert_in_range(upload_to_apply(context, to_white, 65535), table, 2 * table - 1);

    sparsehist_context_free(context);
    sparsehist_curve_free(to_white);
    sparsehist_curve_free(to_black);
}

static void a_curve_travels_again_after_a_failure_took_the_buffers(void **state)
{
    (void)state;
    sparsehist_curve *curve = linked_curve(0);
    struct trial trial = trial_new(&every_path[0], 20, 10);
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    upload_to_apply(context, curve, 65535);

    uint64_t plenty = ptx.settings().memory;
    PTX_SET(memory, 1);
    assert_int_equal(trial_run(&trial, context, NULL), VERDICT_FAILED);
    PTX_SET(memory, plenty);
    upload_to_apply(context, curve, 65535);

    sparsehist_context_free(context);
    trial_free(&trial);
    sparsehist_curve_free(curve);
}

static void wide_keys_in_a_narrow_range_take_a_table(void **state)
{
    (void)state;
    int64_t labels[] = {-((int64_t)5 << 40), (int64_t)5 << 40, 0, (int64_t)5 << 40};
    sparsehist_view view = {
        .size = sizeof view, .type = SPARSEHIST_I64, .data = labels, .width = 4, .height = 1};
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    sparsehist_histogram *histogram;
    assert_int_equal(sparsehist_count(context, &view, NULL, &histogram, NULL), SPARSEHIST_OK);
    assert_string_equal(sparsehist_context_report(context)->algorithm, "table");

    const sparsehist_series *series = sparsehist_histogram_series(histogram, 0);
    int64_t values[3];
    assert_int_equal(series->distinct, 3);
    assert_int_equal(sparsehist_series_values(series, 0, 3, values), 3);
    assert_memory_equal(values, ((int64_t[]){labels[0], 0, labels[1]}), sizeof values);
    assert_memory_equal(series->counts, ((uint64_t[]){1, 1, 2}), sizeof(uint64_t[3]));
    sparsehist_histogram_free(histogram);
    sparsehist_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        INTERPRETED_TEST(a_repeated_job_allocates_nothing),
        INTERPRETED_TEST(no_job_sees_what_a_larger_or_smaller_one_left_behind),
        INTERPRETED_TEST(samples_travel_once_for_all_channels_and_padding_never),
        INTERPRETED_TEST(a_curve_travels_once_until_another_takes_its_place),
        INTERPRETED_TEST(a_curve_travels_again_after_a_failure_took_the_buffers),
        INTERPRETED_TEST(wide_keys_in_a_narrow_range_take_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
