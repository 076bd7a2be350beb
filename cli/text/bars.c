#include "bars.h"

#include <math.h>
#include <stdlib.h>

#include "base/ranking.h"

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
