#include "expect.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

sparsehist_error error;

void expect_status(sparsehist_status found, sparsehist_status expected, const char *words,
                   const char *file, int line)
{
    sparsehist_error reported = error;
    error = (sparsehist_error){0};
    if (found == expected && reported.status == expected && strstr(reported.message, words))
        return;
    print_error("expected status %d and \"%s\"; the call returned %d and reported %d, \"%s\"\n",
                expected, words, found, reported.status, reported.message);
    _fail(file, line);
}

static void print_number(FILE *text, sparsehist_number number)
{
    if (number.kind == SPARSEHIST_NUMBER_FLOAT)
        fprintf(text, "%g", number.as.f);
    else if (number.kind == SPARSEHIST_NUMBER_SIGNED)
        fprintf(text, "%" PRId64, number.as.i);
    else
        fprintf(text, "%" PRIu64, number.as.u);
}

static void print_series(FILE *text, const sparsehist_series *series)
{
    for (uint64_t row = 0; row < series->distinct; row++) {
        for (uint32_t component = 0; component < series->components; component++) {
            fputs(component ? "," : row ? " " : "", text);
            print_number(text, sparsehist_series_value(series, row, component));
        }
        fprintf(text, ":%" PRIu64, series->counts[row]);
    }
}

const char *rows_of(const sparsehist_histogram *histogram)
{
    static char rows[1024];
    rows[0] = '\0';
    FILE *text = fmemopen(rows, sizeof rows, "w");
    assert_non_null(text);
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(histogram); i++) {
        fputs(i ? " | " : "", text);
        print_series(text, sparsehist_histogram_series(histogram, i));
    }
    assert_int_equal(fclose(text), 0);
    return rows;
}

sparsehist_context *must_start(const sparsehist_context_options *options)
{
    sparsehist_context *context;
    assert_ok(sparsehist_context_new(options, &context, &error));
    return context;
}

sparsehist_histogram *must_count(sparsehist_view view, sparsehist_key key)
{
    sparsehist_histogram *histogram;
    assert_ok(sparsehist_count(NULL, &view, OPTIONS(count, .key = key), &histogram, &error));
    return histogram;
}

sparsehist_histogram *must_finish(sparsehist_counter *counter)
{
    sparsehist_histogram *histogram;
    assert_ok(sparsehist_counter_finish(counter, &histogram, &error));
    return histogram;
}
