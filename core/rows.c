/* A histogram from values and counts that the caller has. */
#include "base/error.h"
#include "base/raw.h"
#include "base/sized.h"
#include "histogram.h"
#include "recipe.h"

/* False for NaN. */
static bool key_in_row(const struct series *series, const void *values, uint64_t row, uint64_t *key)
{
    sparsehist_type type = series->type;
    uint32_t components = series->shown.components;
    bool is_number = true;
    *key = 0;
    for (uint32_t i = 0; i < components; i++) {
        uint64_t sample = raw_get(type_bytes(type), values, row * components + i);
        is_number &= !sample_is_nan(type, sample);
        *key = *key << (type_bits(type) % 64) | key_of_sample(type, sample);
    }
    return is_number;
}

static sparsehist_status enter_rows(struct series *series, const sparsehist_rows *rows,
                                    sparsehist_error *error)
{
    struct tally *tally = &series->tally;
    if (rows->row_count > 0 && !(rows->values && rows->counts))
        return FAIL_ARGUMENT(error, "there are rows, but their values or counts are NULL");
    if (!tally_reserve(tally, rows->row_count))
        return FAIL_MEMORY(error);
    uint64_t pixels = rows->skipped;
    for (uint64_t row = 0; row < rows->row_count; row++) {
        uint64_t key;
        if (!key_in_row(series, rows->values, row, &key))
            return FAIL_ARGUMENT(error, "NaN cannot be a value of a histogram");
        if (__builtin_add_overflow(pixels, rows->counts[row], &pixels))
            return FAIL(error, SPARSEHIST_ERROR_OVERFLOW,
                        "the counts add up to more than 2^64 - 1");
        if (rows->counts[row] > 0)
            tally_append(tally, key, rows->counts[row]);
    }
    if (!tally_sort(tally))
        return FAIL_MEMORY(error);
    tally_trim(tally);
    tally->total = pixels - rows->skipped;
    tally->saw_nan = rows->has_nan && type_is_float(series->type);
    series_adopt(series, *tally, pixels);
    return SPARSEHIST_OK;
}

sparsehist_status sparsehist_histogram_new(const sparsehist_view *format,
                                           const sparsehist_count_options *options,
                                           const sparsehist_rows *const *rows,
                                           uint32_t series_count, sparsehist_histogram **histogram,
                                           sparsehist_error *error)
{
    if (histogram)
        *histogram = NULL;
    if (!rows || !histogram)
        return FAIL_ARGUMENT(error, "the rows or the place for the histogram are NULL");
    struct format checked;
    struct key_choice choice;
    sparsehist_status status = format_read(format, &checked, error);
    if (!status)
        status = key_choice_read(options, &checked, &choice, error);
    if (status)
        return status;
    if (series_count != key_choice_series(&choice))
        return FAIL_MISMATCH(error, "there are rows for %u series, and the options call for %u",
                             series_count, key_choice_series(&choice));

    sparsehist_histogram *made = histogram_new(&(sparsehist_histogram){
        format_as_view(&checked), choice.key, .series_count = series_count});
    if (!made)
        return FAIL_MEMORY(error);
    for (uint32_t i = 0; !status && i < series_count; i++) {
        struct key_recipe recipe = recipe_for_series(&choice, &checked, i);
        series_describe(&made->series[i], &recipe);
        sparsehist_rows given;
        status = SIZED_READ(sparsehist_rows, skipped, rows[i], &given, error);
        if (!status)
            status = enter_rows(&made->series[i], &given, error);
    }
    if (status)
        sparsehist_histogram_free(made);
    else
        *histogram = made;
    return status;
}
