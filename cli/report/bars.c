#include "bars.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/ranking.h"
#include "io/image.h"
#include "options/options.h"

bool bars_of_rows(struct bars *bars, const sparsehist_series *series, uint64_t top)
{
    struct ranking rows;
    if (!ranking_select(&rows, series, top))
        return false;
    *bars = (struct bars){calloc(rows.count + 1, sizeof *bars->items), rows.count};
    for (uint64_t position = 0; bars->items && position < rows.count; position++) {
        uint64_t row = ranking_at(&rows, position);
        bars->items[position] = (struct bar){row, .count = series->counts[row]};
    }
    ranking_free(&rows);
    return bars->items != NULL;
}

/* Equal ranges that span the finite values. */
struct axis {
    sparsehist_number low;
    sparsehist_number high;
    unsigned ranges;
    unsigned shift; /* integer ranges are 2^shift wide and start at its multiples */
};

static bool is_infinite(sparsehist_number number)
{
    return number.kind == SPARSEHIST_NUMBER_FLOAT && isinf(number.as.f);
}

static uint64_t integer_range(const struct axis *axis, sparsehist_number value)
{
    /* With the sign bit flipped, signed integers ascend as unsigned ones do. */
    uint64_t sign = value.kind == SPARSEHIST_NUMBER_SIGNED ? (uint64_t)1 << 63 : 0;
    return ((value.as.u ^ sign) >> axis->shift) - ((axis->low.as.u ^ sign) >> axis->shift);
}

struct row_range finite_rows(const sparsehist_series *series)
{
    struct row_range rows = {0, series->distinct};
    rows.first += rows.end > 0 && series_real(series, 0) == -INFINITY;
    rows.end -= rows.end > 0 && series_real(series, rows.end - 1) == INFINITY;
    return rows;
}

static struct axis axis_of(const sparsehist_series *series, unsigned ranges)
{
    struct row_range rows = finite_rows(series);
    struct axis axis = {sparsehist_series_value(series, rows.first, 0),
                        sparsehist_series_value(series, rows.end - 1, 0), ranges, 0};
    while (axis.high.kind != SPARSEHIST_NUMBER_FLOAT && integer_range(&axis, axis.high) >= ranges)
        axis.shift++;
    return axis;
}

/* -inf is in range -1, and inf in the one after the last. */
static int range_of(const struct axis *axis, sparsehist_number value)
{
    if (value.kind != SPARSEHIST_NUMBER_FLOAT)
        return (int)integer_range(axis, value);
    if (is_infinite(value))
        return value.as.f < 0 ? -1 : (int)axis->ranges;
    double scale = isinf(axis->high.as.f - axis->low.as.f) ? 0.5 : 1;
    double low = axis->low.as.f * scale;
    double share = (value.as.f * scale - low) / (axis->high.as.f * scale - low);
    return (int)fmin(share * axis->ranges, axis->ranges - 1);
}

bool bars_of_ranges(struct bars *bars, const sparsehist_series *series, unsigned ranges)
{
    *bars = (struct bars){calloc(ranges + 2, sizeof *bars->items), 0};
    if (!bars->items)
        return false;
    struct axis axis = axis_of(series, ranges);
    int previous = 0;
    for (uint64_t row = 0; row < series->distinct; row++) {
        sparsehist_number value = sparsehist_series_value(series, row, 0);
        int range = range_of(&axis, value);
        if (row > 0 && range > previous + 1)
            bars->count++; /* one empty bar, however many ranges are empty */
        if (row == 0 || range > previous)
            bars->items[bars->count++].low = value;
        bars->items[bars->count - 1].high = value;
        bars->items[bars->count - 1].count += series->counts[row];
        previous = range;
    }
    return true;
}

/* ---- Bins ---- */

/* A value v lies in bin floor(N (v - low) / (high - low)), and `high` in the last, as in NumPy. */

__extension__ typedef __int128 whole;

static sparsehist_number whole_number(whole value)
{
    return (sparsehist_number){value < 0 ? SPARSEHIST_NUMBER_SIGNED : SPARSEHIST_NUMBER_UNSIGNED,
                               .as.u = (uint64_t)value};
}

/* Each bin gets the first and the last integer in it, so there are no more bins than integers. */
static void add_whole_bins(struct bars *bins, uint32_t wanted, long double from, long double to)
{
    whole low = (whole)fminl(fmaxl(ceill(from), -0x1p63L), 0x1p64L);
    whole span = (whole)fminl(fmaxl(floorl(to), -0x1p63L - 1), 0x1p64L - 1) - low;
    whole count = span < wanted ? span + 1 : wanted;
    for (whole bin = 0, start = 0, next; bin < count; bin++, start = next) {
        next = bin + 1 < count ? ((bin + 1) * span + count - 1) / count : span + 1;
        bins->items[bins->count++] =
            (struct bar){.low = whole_number(low + start), .high = whole_number(low + next - 1)};
    }
}

/* Edges are values of the type, so that they print short and mean what they say. */
static sparsehist_number edge_in_type(sparsehist_type type, double edge)
{
    uint8_t sample[sizeof edge];
    double largest = type == SPARSEHIST_F16 ? 65504 : type == SPARSEHIST_F32 ? FLT_MAX : DBL_MAX;
    sample_store_float(type, fmax(fmin(edge, largest), -largest), sample);
    return (sparsehist_number){SPARSEHIST_NUMBER_FLOAT, .as.f = sample_as_double(type, sample)};
}

static void add_real_bins(struct bars *bins, sparsehist_type type, uint32_t wanted, double low,
                          double high)
{
    uint32_t count = low < high ? wanted : 1;
    double scale = isinf(high - low) ? 0.5 : 1;
    double step = (high * scale - low * scale) / count;
    sparsehist_number edge = edge_in_type(type, low);
    for (uint32_t bin = 1; bin <= count; bin++) {
        double end = bin < count ? fmin((bin * step + low * scale) / scale, high) : high;
        bins->items[bins->count++] = (struct bar){.low = edge, .high = edge_in_type(type, end)};
        edge = bins->items[bins->count - 1].high;
    }
}

static void fill_bins(struct bar *bin, const struct bar *last, const sparsehist_series *series,
                      struct row_range rows)
{
    for (uint64_t row = rows.first; row < rows.end; row++) {
        long double value = series_real(series, row);
        while (bin < last && value >= number_as_real(bin[1].low))
            bin++;
        if (value >= number_as_real(bin->low) && value <= number_as_real(bin->high))
            bin->count += series->counts[row];
    }
}

static void add_infinity(struct bars *bins, const sparsehist_series *series, uint64_t row)
{
    sparsehist_number value = sparsehist_series_value(series, row, 0);
    bins->items[bins->count++] = (struct bar){row, value, value, series->counts[row]};
}

bool bars_of_bins(struct bars *bins, const sparsehist_series *series, sparsehist_type type,
                  uint32_t wanted, const char *range)
{
    *bins = (struct bars){calloc(wanted + 2, sizeof *bins->items), 0};
    if (!bins->items)
        return false;
    struct row_range rows = finite_rows(series);
    sparsehist_number low = sparsehist_series_value(series, rows.first, 0);
    sparsehist_number high = sparsehist_series_value(series, rows.end - 1, 0);
    if (range)
        parse_range(range, &low, &high);
    if (!range && rows.first > 0)
        add_infinity(bins, series, 0);
    uint64_t first = bins->count;
    if ((range || rows.first < rows.end) && type_is_float(type))
        add_real_bins(bins, type, wanted, (double)number_as_real(low),
                      (double)number_as_real(high));
    else if (range || rows.first < rows.end)
        add_whole_bins(bins, wanted, number_as_real(low), number_as_real(high));
    if (bins->count > first)
        fill_bins(&bins->items[first], &bins->items[bins->count - 1], series, rows);
    if (!range && rows.end < series->distinct)
        add_infinity(bins, series, rows.end);
    return true;
}
