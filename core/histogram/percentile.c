#include "histogram/percentile.h"

#include "base/error.h"
#include "base/shortest.h"
#include "base/sized.h"
#include "histogram/histogram.h"
#include "image/type.h"

#include <math.h>

/* The row of the smallest key with 100 C >= percent N, of counts that are not empty. */
static uint64_t percentile_row(const struct key_counts *hist, double percent)
{
    /* The shortest decimal is what the caller wrote: 0.1 percent of 1000 is one sample, though the
     * double 0.1 is a little more than a tenth. */
    struct decimal decimal =
        percent > 0 ? shortest_decimal(percent, SPARSEHIST_F64) : (struct decimal){0};
    uint128 rank = (uint128)decimal.digits * hist->total;
    for (int exponent = decimal.exponent - 2; exponent < 0; exponent++)
        rank = (rank + 9) / 10;
    uint64_t row = 0;
    for (uint64_t seen = hist->counts[0]; seen < rank; seen += hist->counts[row])
        row++;
    return row;
}

static bool is_percent(double percent)
{
    return percent >= 0 && percent <= 100;
}

sparsehist_number sparsehist_series_percentile(const sparsehist_series *series, double percent)
{
    if (!series || series->distinct == 0 || series->components != 1 || !is_percent(percent))
        return (sparsehist_number){.kind = SPARSEHIST_NUMBER_NONE};
    const struct series *whole = (const struct series *)series;
    return sparsehist_series_value(series, percentile_row(&whole->hist, percent), 0);
}

/* Exactly, for finite numbers: a double cannot tell all 64-bit integers apart. */
static bool number_is_below(sparsehist_number a, sparsehist_number b)
{
    double rounded = number_as_double(a);
    if (rounded != number_as_double(b) || fabs(rounded) < 0x1p53 || fabs(rounded) > 0x1p64)
        return rounded < number_as_double(b);
    return number_as_integer(a) < number_as_integer(b);
}

static bool is_finite_number(sparsehist_number number)
{
    return number.kind >= SPARSEHIST_NUMBER_UNSIGNED && number.kind <= SPARSEHIST_NUMBER_FLOAT &&
           !number.reserved && isfinite(number_as_double(number));
}

sparsehist_status range_read(const sparsehist_range *given, sparsehist_range *range,
                             sparsehist_error *error)
{
    sparsehist_status status = SIZED_READ(sparsehist_range, high, given, range, error);
    if (status)
        return status;
    if (range->kind > SPARSEHIST_RANGE_FULL)
        return FAIL_ARGUMENT(error, "%u is not a kind of range", range->kind);
    bool has_ends =
        range->kind == SPARSEHIST_RANGE_PERCENTILES || range->kind == SPARSEHIST_RANGE_VALUES;
    if (!has_ends && (range->low.kind || range->high.kind))
        return FAIL_ARGUMENT(error, "a range with ends needs the kind PERCENTILES or VALUES");
    if (!has_ends)
        return SPARSEHIST_OK;
    if (!is_finite_number(range->low) || !is_finite_number(range->high) ||
        !number_is_below(range->low, range->high))
        return FAIL_ARGUMENT(error, "a range needs two finite numbers, the lower first");
    if (range->kind == SPARSEHIST_RANGE_PERCENTILES &&
        !(is_percent(number_as_double(range->low)) && is_percent(number_as_double(range->high))))
        return FAIL_ARGUMENT(error, "percentiles go from 0 to 100");
    return SPARSEHIST_OK;
}

struct key_counts finite_part(sparsehist_type type, struct key_counts hist)
{
    if (!type_is_float(type))
        return hist;
    uint64_t infinity = float_infinity(type);
    if (hist.distinct > 0 && hist.keys[hist.distinct - 1] == key_of_sample(type, infinity))
        hist.total -= hist.counts[--hist.distinct];
    if (hist.distinct > 0 && hist.keys[0] == key_of_sample(type, type_sign_bit(type) | infinity)) {
        hist.total -= *hist.counts++;
        hist.keys++;
        hist.distinct--;
    }
    return hist;
}

static struct ramp ramp_between(sparsehist_type type, sparsehist_number low, sparsehist_number high)
{
    struct nodata low_key = nodata_of_number(type, low);
    struct nodata high_key = nodata_of_number(type, high);
    struct ramp ramp = {!type_is_float(type) && low_key.present && high_key.present, low_key.key,
                        high_key.key, number_as_double(low), number_as_double(high)};
    /* Two integers beyond 2^53 can round to one double. The ramp is then a step. */
    if (ramp.low == ramp.high)
        ramp.high += ramp.high > 0 ? ramp.high * 0x1p-52 : ramp.high * -0x1p-52;
    return ramp;
}

bool range_in_counts(const sparsehist_range *range, sparsehist_type type, uint64_t white,
                     const struct key_counts *hist, struct ramp *ramp)
{
    if (range->kind == SPARSEHIST_RANGE_FULL) {
        *ramp = type_is_float(type)
                    ? (struct ramp){.high = 1}
                    : ramp_between(type, number_of_key(type, 0), number_of_key(type, white));
        return true;
    }
    if (range->kind == SPARSEHIST_RANGE_VALUES) {
        *ramp = ramp_between(type, range->low, range->high);
        return true;
    }
    struct key_counts finite = finite_part(type, *hist);
    if (finite.distinct < 2)
        return false;
    uint64_t low = percentile_row(&finite, number_as_double(range->low));
    uint64_t high = percentile_row(&finite, number_as_double(range->high));
    if (low == high) {
        low = 0;
        high = finite.distinct - 1;
    }
    *ramp = ramp_between(type, number_of_key(type, finite.keys[low]),
                         number_of_key(type, finite.keys[high]));
    return true;
}
