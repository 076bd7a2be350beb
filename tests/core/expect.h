/* What the core's tests share: cmocka, small views, and histograms as short strings. */
#ifndef SPARSEHIST_TESTS_CORE_EXPECT_H
#define SPARSEHIST_TESTS_CORE_EXPECT_H

#include <setjmp.h>
#include <sparsehist.h>
#include <stdarg.h>
#include <stdbool.h>

/* After the headers above, which it needs and does not include. */
#include <cmocka.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* One row of pixels that covers a whole array. */
#define ROW(sample_type, array, channel_count)                   \
    ((sparsehist_view){.size = sizeof(sparsehist_view),          \
                       .type = SPARSEHIST_##sample_type,         \
                       .channels = (channel_count),              \
                       .data = (array),                          \
                       .width = LENGTH(array) / (channel_count), \
                       .height = 1})

#define OPTIONS(kind, ...) \
    (&(sparsehist_##kind##_options){.size = sizeof(sparsehist_##kind##_options), __VA_ARGS__})

/* The last argument of each call under test. */
extern sparsehist_error error;

#define assert_ok(call) expect_status(call, SPARSEHIST_OK, "", __FILE__, __LINE__)

/* The call fails with SPARSEHIST_ERROR_`kind`, and its message holds `words`. */
#define assert_fails(call, kind, words) \
    expect_status(call, SPARSEHIST_ERROR_##kind, words, __FILE__, __LINE__)

void expect_status(sparsehist_status found, sparsehist_status expected, const char *words,
                   const char *file, int line);

/* "7:3 9:1" for a series, with " | " between series. Valid until the next call. */
const char *rows_of(const sparsehist_histogram *histogram);

/* Also frees the histogram. */
#define assert_rows(histogram, rows)                   \
    do {                                               \
        sparsehist_histogram *checked = (histogram);   \
        assert_string_equal(rows_of(checked), (rows)); \
        sparsehist_histogram_free(checked);            \
    } while (0)

sparsehist_context *must_start(const sparsehist_context_options *options);
sparsehist_histogram *must_count(sparsehist_view view, sparsehist_key key);
sparsehist_histogram *must_finish(sparsehist_counter *counter);

#endif
