#include "check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_SAMPLES 24
#define GREY(level) level, level, level

struct input {
    const char *name;
    sparsehist_type type;
    uint32_t channels;
    uint32_t pixels;
    double samples[MAX_SAMPLES];
};

static const struct equalize_case {
    struct input input;
    double expected[MAX_SAMPLES];
    bool zero_is_nodata;
} equalize_cases[] = {
    {{"deep samples", SPARSEHIST_U16, 1, 4, {1000, 1001, 1002, 1003}}, {0, 21845, 43690, 65535}, 0},
    {{"the type's range", SPARSEHIST_U16, 1, 4, {10, 20, 30, 40}}, {0, 21845, 43690, 65535}, 0},
    {{"repeated values", SPARSEHIST_U8, 1, 4, {10, 20, 20, 30}}, {0, 170, 170, 255}, 0},
    {{"small images", SPARSEHIST_U8, 1, 4, {100, 110, 120, 130}}, {0, 85, 170, 255}, 0},
    {{"hot pixel", SPARSEHIST_F32, 1, 4, {1, 2, 3, 1e7}}, {0, 1.0 / 3, 2.0 / 3, 1}, 0},
    {{"NaN", SPARSEHIST_F32, 1, 3, {1, NAN, 2}}, {0, NAN, 1}, 0},
    {{"nodata", SPARSEHIST_U8, 1, 4, {0, 0, 10, 20}}, {0, 0, 1, 255}, true},
    {{"hue", SPARSEHIST_U8, 3, 3, {40, 20, 10, 80, 40, 20, 120, 60, 30}},
     {0, 0, 0, 128, 64, 32, 255, 128, 64},
     0},
    {{"clipped sky",
      SPARSEHIST_U8,
      3,
      8,
      {GREY(10), GREY(20), GREY(254), GREY(255), GREY(255), GREY(255), GREY(255), GREY(255)}},
     {GREY(0), GREY(85), GREY(170), GREY(255), GREY(255), GREY(255), GREY(255), GREY(255)},
     0},
};

static const struct count_case {
    struct input input;
    sparsehist_key key;
    const char *expected;
} count_cases[] = {
    {{"top value", SPARSEHIST_U8, 1, 2, {0, 255}}, 0, "0:1 255:1 | "},
    {{"no hidden bins", SPARSEHIST_U16, 1, 4, {258, 258, 772, 772}}, 0, "258:2 772:2 | "},
    {{"signed", SPARSEHIST_I8, 1, 2, {-1, 127}}, 0, "-1:1 127:1 | "},
    {{"signed extremes", SPARSEHIST_I16, 1, 3, {-32768, 0, 32767}}, 0, "-32768:1 0:1 32767:1 | "},
    {{"wide range", SPARSEHIST_U32, 1, 2, {0, 4294967295}}, 0, "0:1 4294967295:1 | "},
    {{"the paper's steps", SPARSEHIST_I32, 1, 6, {3, 1, 3, 7, 1, 3}}, 0, "1:2 3:3 7:1 | "},
    {{"grey and alpha", SPARSEHIST_U8, 2, 1, {10, 200}}, 0, "10:1 | 200:1 | "},
    {{"colours", SPARSEHIST_U8, 3, 3, {255, 0, 0, 255, 0, 0, 0, 0, 255}},
     SPARSEHIST_KEY_COLOR,
     "0,0,255:1 255,0,0:2 | "},
};

static sparsehist_view view_of(const struct input *input, const double *samples, uint64_t *memory)
{
    size_t size = sparsehist_type_size(input->type);
    for (uint32_t i = 0; i < input->pixels * input->channels; i++)
        value_store(input->type, (uint8_t *)memory + i * size, samples[i]);
    return (sparsehist_view){.size = sizeof(sparsehist_view),
                             .type = input->type,
                             .channels = input->channels,
                             .alpha = input->channels == 2,
                             .data = memory,
                             .width = input->pixels,
                             .height = 1};
}

static bool check_equalize_case(const struct runner *runner, const struct equalize_case *test)
{
    uint64_t found[MAX_SAMPLES] = {0};
    uint64_t wanted[MAX_SAMPLES] = {0};
    view_of(&test->input, test->expected, wanted);
    sparsehist_view view = view_of(&test->input, test->input.samples, found);
    if (test->zero_is_nodata)
        view.nodata.kind = SPARSEHIST_NUMBER_UNSIGNED;
    const sparsehist_curve_options by_value = {sizeof by_value, .color = SPARSEHIST_COLOR_VALUE};
    if (sparsehist_equalize(runner->context, &view, &view, &by_value, NULL) == SPARSEHIST_OK &&
        memcmp(found, wanted, sizeof found) == 0)
        return true;
    printf("  %s: equalize is wrong for \"%s\"\n", runner->name, test->input.name);
    return false;
}

static void print_histogram(FILE *text, const sparsehist_histogram *histogram)
{
    for (uint32_t s = 0; s < sparsehist_histogram_series_count(histogram); s++) {
        const sparsehist_series *series = sparsehist_histogram_series(histogram, s);
        for (uint64_t row = 0; row < series->distinct; row++) {
            for (uint32_t i = 0; i < series->components; i++)
                (void)fprintf(text, i ? ",%.0Lf" : "%.0Lf",
                              value_of_number(sparsehist_series_value(series, row, i)));
            (void)fprintf(text, ":%u ", (unsigned)series->counts[row]);
        }
        (void)fputs("| ", text);
    }
}

static bool check_count_case(const struct runner *runner, const struct count_case *test)
{
    uint64_t memory[MAX_SAMPLES];
    sparsehist_view view = view_of(&test->input, test->input.samples, memory);
    sparsehist_count_options options = {.size = sizeof options, .key = test->key};
    sparsehist_histogram *histogram;
    char found[256] = "";
    FILE *text = fmemopen(found, sizeof found - 1, "w");
    if (!text)
        return false;
    if (sparsehist_count(runner->context, &view, &options, &histogram, NULL) == SPARSEHIST_OK)
        print_histogram(text, histogram);
    (void)fclose(text);
    sparsehist_histogram_free(histogram);
    if (strcmp(found, test->expected) == 0)
        return true;
    printf("  %s: \"%s\" gave %s\n", runner->name, test->input.name, found);
    return false;
}

bool check_known_answers(const struct runner *runner)
{
    bool passed = true;
    for (size_t i = 0; i < sizeof equalize_cases / sizeof *equalize_cases; i++)
        passed &= check_equalize_case(runner, &equalize_cases[i]);
    for (size_t i = 0; i < sizeof count_cases / sizeof *count_cases; i++)
        passed &= check_count_case(runner, &count_cases[i]);
    return passed;
}
