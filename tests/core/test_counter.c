/* Counting in blocks, and merging. */
#include "expect.h"

#include <math.h>

static sparsehist_counter *must_open(sparsehist_context *context, sparsehist_view format)
{
    sparsehist_counter *counter;
    assert_ok(sparsehist_counter_new(context, &format, NULL, &counter, &error));
    return counter;
}

/* Frees `a`. */
static sparsehist_histogram *must_add(sparsehist_histogram *a, const sparsehist_histogram *b)
{
    sparsehist_histogram *sum;
    assert_ok(sparsehist_merge(a, b, &sum, &error));
    sparsehist_histogram_free(a);
    return sum;
}

static void blocks_add_up_and_a_finished_counter_starts_afresh(void **state)
{
    (void)state;
    float first[] = {2, NAN, -0.0F, 2};
    float second[] = {0, INFINITY, -1};
    sparsehist_counter *counter = must_open(NULL, ROW(F32, first, 1));
    assert_rows(must_finish(counter), "");

    assert_ok(sparsehist_counter_add(counter, &ROW(F32, first, 1), &error));
    assert_ok(sparsehist_counter_add(counter, &ROW(F32, second, 1), &error));
    sparsehist_histogram *histogram = must_finish(counter);
    assert_int_equal(sparsehist_histogram_series(histogram, 0)->total, 6);
    assert_int_equal(sparsehist_histogram_series(histogram, 0)->skipped, 1);
    assert_rows(histogram, "-1:1 0:2 2:2 inf:1");

    assert_ok(sparsehist_counter_add(counter, &ROW(F32, second, 1), &error));
    histogram = must_finish(counter);
    assert_int_equal(sparsehist_histogram_series(histogram, 0)->skipped, 0);
    assert_rows(histogram, "-1:1 0:1 inf:1");
    sparsehist_counter_free(counter);
}

static void many_blocks_of_new_values_lose_none(void **state)
{
    (void)state;
    enum {
        BLOCKS = 50021,
        STEP = 7919
    }; /* primes, so that each value comes once */
    uint32_t value[1];
    sparsehist_counter *counter = must_open(NULL, ROW(U32, value, 1));
    for (uint32_t i = 0; i < BLOCKS; i++) {
        value[0] = i * STEP % BLOCKS;
        assert_ok(sparsehist_counter_add(counter, &ROW(U32, value, 1), &error));
    }
    sparsehist_histogram *histogram = must_finish(counter);
    const sparsehist_series *series = sparsehist_histogram_series(histogram, 0);
    assert_int_equal(series->distinct, BLOCKS);
    for (uint32_t row = 0; row < BLOCKS; row++) {
        assert_int_equal(sparsehist_series_value(series, row, 0).as.u, row);
        assert_int_equal(series->counts[row], 1);
    }
    sparsehist_histogram_free(histogram);
    sparsehist_counter_free(counter);
}

static void a_view_of_another_format_is_refused_and_the_count_goes_on(void **state)
{
    (void)state;
    uint8_t samples[] = {1, 2, 3};
    sparsehist_view view = ROW(U8, samples, 3);
    sparsehist_counter *counter = must_open(NULL, view);
    assert_ok(sparsehist_counter_add(counter, &view, &error));

    sparsehist_view others[] = {ROW(I8, samples, 3), ROW(U8, samples, 1), view, view, view, view};
    others[2].alpha = SPARSEHIST_ALPHA_STRAIGHT;
    others[3].model = SPARSEHIST_MODEL_BGR;
    others[4].white = 15;
    others[5].nodata.kind = SPARSEHIST_NUMBER_UNSIGNED;
    const char *differences[] = {"i8", "channels", "alpha", "colour model", "white", "nodata"};
    for (size_t i = 0; i < LENGTH(others); i++)
        assert_fails(sparsehist_counter_add(counter, &others[i], &error), MISMATCH, differences[i]);

    assert_ok(sparsehist_counter_add(counter, &view, &error));
    assert_rows(must_finish(counter), "1:2 | 2:2 | 3:2");
    sparsehist_counter_free(counter);
}

struct watcher {
    uint64_t done[8];
    size_t calls;
    size_t cancel_at;
    uint64_t total;
};

static int watch(void *user_data, uint64_t done, uint64_t total)
{
    struct watcher *watcher = user_data;
    assert_int_equal(total, watcher->total);
    assert_true(watcher->calls < LENGTH(watcher->done));
    watcher->done[watcher->calls++] = done;
    return watcher->calls == watcher->cancel_at;
}

static void progress_rises_once_over_all_passes_and_pages(void **state)
{
    (void)state;
    uint8_t samples[10] = {1};
    struct watcher watcher = {.total = 20};
    sparsehist_context *context =
        must_start(OPTIONS(context, .block_pixels = 4, .progress = watch, .user_data = &watcher));
    sparsehist_view view = ROW(U8, samples, 1);
    assert_ok(sparsehist_equalize(context, &view, &view, NULL, &error));
    const uint64_t expected[8] = {4, 8, 10, 14, 18, 20};
    assert_memory_equal(watcher.done, expected, sizeof expected);

    watcher = (struct watcher){.total = 24};
    view.width = 4;
    view.pages = 2;
    assert_ok(sparsehist_clahe(context, &view, &view, NULL,
                               OPTIONS(curve, .scope = SPARSEHIST_SCOPE_PAGE), &error));
    const uint64_t of_a_batch[8] = {4, 8, 12, 16, 20, 24};
    assert_memory_equal(watcher.done, of_a_batch, sizeof of_a_batch);
    sparsehist_context_free(context);
}

static void a_cancelled_counter_never_hands_over_a_partial_count(void **state)
{
    (void)state;
    uint8_t samples[10] = {1};
    struct watcher watcher = {.cancel_at = 2, .total = 10};
    sparsehist_context *context =
        must_start(OPTIONS(context, .block_pixels = 4, .progress = watch, .user_data = &watcher));
    sparsehist_view view = ROW(U8, samples, 1);
    sparsehist_counter *counter = must_open(context, view);
    sparsehist_histogram *histogram;
    assert_fails(sparsehist_counter_add(counter, &view, &error), CANCELLED, "cancelled");
    assert_fails(sparsehist_counter_add(counter, &view, &error), CANCELLED, "cancelled");
    assert_fails(sparsehist_counter_finish(counter, &histogram, &error), CANCELLED, "cancelled");
    assert_null(histogram);
    assert_int_equal(watcher.calls, 2);
    sparsehist_counter_free(counter);
    sparsehist_context_free(context);
}

static void merging_adds_shared_values_and_what_was_skipped(void **state)
{
    (void)state;
    double first[] = {1, NAN, 3, 5};
    double second[] = {3, NAN, 2, NAN};
    sparsehist_histogram *b = must_count(ROW(F64, second, 2), SPARSEHIST_KEY_CHANNELS);
    sparsehist_histogram *sum =
        must_add(must_count(ROW(F64, first, 2), SPARSEHIST_KEY_CHANNELS), b);
    assert_int_equal(sparsehist_histogram_series(sum, 1)->skipped, 3);
    assert_rows(sum, "1:1 2:1 3:2 | 5:1");
    assert_rows(b, "2:1 3:1 | ");
}

/* 2^bits - 1 zeros. */
static sparsehist_histogram *many_zeros(unsigned bits)
{
    uint8_t zero[] = {0};
    sparsehist_histogram *one = must_count(ROW(U8, zero, 1), SPARSEHIST_KEY_CHANNELS);
    sparsehist_histogram *sum = must_count(ROW(U8, zero, 1), SPARSEHIST_KEY_CHANNELS);
    for (unsigned bit = 1; bit < bits; bit++)
        sum = must_add(must_add(sum, sum), one);
    sparsehist_histogram_free(one);
    return sum;
}

static void counts_pass_32_bits_and_never_wrap_at_64(void **state)
{
    (void)state;
    uint8_t zeros[] = {0, 0};
    sparsehist_histogram *two = must_count(ROW(U8, zeros, 1), SPARSEHIST_KEY_CHANNELS);
    assert_rows(must_add(many_zeros(32), two), "0:4294967297");

    sparsehist_histogram *full = many_zeros(64);
    sparsehist_histogram *sum;
    assert_fails(sparsehist_merge(full, two, &sum, &error), OVERFLOW, "2^64");
    assert_null(sum);
    assert_rows(full, "0:18446744073709551615");
    sparsehist_histogram_free(two);
}

static void a_curve_stays_exact_on_counts_that_no_double_holds(void **state)
{
    (void)state;
    int64_t low_and_high[] = {-1, 1};
    int64_t middle[] = {0};
    sparsehist_view view = ROW(I64, low_and_high, 1);
    sparsehist_histogram *sum = must_count(ROW(I64, middle, 1), SPARSEHIST_KEY_CHANNELS);
    for (unsigned bit = 0; bit < 62; bit++)
        sum = must_add(sum, sum);
    sparsehist_histogram *ends = must_count(view, SPARSEHIST_KEY_CHANNELS);
    sum = must_add(sum, ends);

    sparsehist_curve *curve;
    assert_ok(sparsehist_curve_equalize(sum, &view, NULL, &curve, &error));
    assert_ok(sparsehist_apply(NULL, curve, &ROW(I64, middle, 1), &ROW(I64, middle, 1), &error));
    /* t = 2^62 / (2^62 + 1), which is four levels short of the top. */
    assert_int_equal(middle[0], INT64_MAX - 4);
    sparsehist_curve_free(curve);
    sparsehist_histogram_free(ends);
    sparsehist_histogram_free(sum);
}

static void histograms_of_different_things_do_not_merge(void **state)
{
    (void)state;
    uint8_t samples[6] = {0};
    sparsehist_histogram *colors = must_count(ROW(U8, samples, 3), SPARSEHIST_KEY_COLOR);
    sparsehist_histogram *others[] = {must_count(ROW(I8, samples, 3), SPARSEHIST_KEY_COLOR),
                                      must_count(ROW(U8, samples, 3), SPARSEHIST_KEY_LUMA),
                                      must_count(ROW(U8, samples, 2), SPARSEHIST_KEY_COLOR)};
    const char *differences[] = {"u8 and i8", "color and luma", "different channels"};
    for (size_t i = 0; i < LENGTH(differences); i++) {
        sparsehist_histogram *sum;
        assert_fails(sparsehist_merge(colors, others[i], &sum, &error), MISMATCH, differences[i]);
        sparsehist_histogram_free(others[i]);
    }
    sparsehist_histogram_free(colors);
}

static void rows_in_any_order_make_the_histogram_that_counting_would(void **state)
{
    (void)state;
    float values[] = {2, -0.0F, 2, 0, 7};
    uint64_t counts[] = {1, 2, 3, 4, 0};
    const sparsehist_view format = ROW(F32, values, 1);
    const sparsehist_rows *rows =
        &(sparsehist_rows){sizeof *rows, .row_count = 5, values, counts, 6};
    sparsehist_histogram *made;
    assert_ok(sparsehist_histogram_new(&format, NULL, &rows, 1, &made, &error));
    assert_int_equal(sparsehist_histogram_series(made, 0)->skipped, 6);
    assert_rows(made, "0:6 2:4");

    assert_fails(sparsehist_histogram_new(&format, NULL, &rows, 0, &made, &error), MISMATCH,
                 "call for 1");
    counts[4] = UINT64_MAX;
    assert_fails(sparsehist_histogram_new(&format, NULL, &rows, 1, &made, &error), OVERFLOW,
                 "2^64");
    values[0] = NAN;
    assert_fails(sparsehist_histogram_new(&format, NULL, &rows, 1, &made, &error), ARGUMENT, "NaN");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_add_up_and_a_finished_counter_starts_afresh),
        cmocka_unit_test(many_blocks_of_new_values_lose_none),
        cmocka_unit_test(a_view_of_another_format_is_refused_and_the_count_goes_on),
        cmocka_unit_test(progress_rises_once_over_all_passes_and_pages),
        cmocka_unit_test(a_cancelled_counter_never_hands_over_a_partial_count),
        cmocka_unit_test(merging_adds_shared_values_and_what_was_skipped),
        cmocka_unit_test(counts_pass_32_bits_and_never_wrap_at_64),
        cmocka_unit_test(a_curve_stays_exact_on_counts_that_no_double_holds),
        cmocka_unit_test(histograms_of_different_things_do_not_merge),
        cmocka_unit_test(rows_in_any_order_make_the_histogram_that_counting_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
