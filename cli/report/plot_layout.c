#include "plot.h"

#include <math.h>
#include <stdlib.h>

#include "bars.h"
#include "options/values.h"

enum {
    MAX_COLUMNS = PLOT_WIDTH,
    FLOAT_COLUMNS = PLOT_WIDTH / 2
};

struct extent {
    long double low;
    long double high;
};

/* Alpha is mostly one value, whose spike would flatten all else. */
static bool choose_traces(struct layout *layout, const struct listing *listing)
{
    const sparsehist_histogram *histogram = listing->histogram;
    const sparsehist_view *format = sparsehist_histogram_format(histogram);
    uint32_t count = sparsehist_histogram_series_count(histogram);
    layout->hides_alpha =
        format->alpha && count > 1 && !listing->options->channels &&
        sparsehist_histogram_series(histogram, count - 1)->channel == format->channels - 1;
    count -= layout->hides_alpha;
    layout->traces = calloc(count, sizeof *layout->traces);
    layout->trace_count = layout->traces ? count : 0;
    for (uint32_t i = 0; i < layout->trace_count; i++)
        layout->traces[i].series = sparsehist_histogram_series(histogram, i);
    return layout->traces != NULL;
}

/* All finite values, unless a few outliers would squeeze the rest into a sliver. */
static struct extent natural_extent(const struct layout *layout, bool may_trim)
{
    struct extent all = {INFINITY, -INFINITY};
    struct extent bulk = all;
    uint64_t distinct = 0;
    for (uint32_t i = 0; i < layout->trace_count; i++) {
        const sparsehist_series *series = layout->traces[i].series;
        struct row_range rows = finite_rows(series);
        if (rows.first == rows.end)
            continue;
        distinct = max_u64(distinct, series->distinct);
        all.low = fminl(all.low, series_real(series, rows.first));
        all.high = fmaxl(all.high, series_real(series, rows.end - 1));
        bulk.low = fminl(bulk.low, number_as_real(sparsehist_series_percentile(series, 0.1)));
        bulk.high = fmaxl(bulk.high, number_as_real(sparsehist_series_percentile(series, 99.9)));
    }
    if (distinct == 0)
        return (struct extent){0, 1};
    long double span = bulk.high - bulk.low;
    if (!may_trim || distinct <= FEW_VALUES || span == 0 || span > (all.high - all.low) / 8)
        return all;
    return (struct extent){fmaxl(all.low, bulk.low - span / 4),
                           fminl(all.high, bulk.high + span / 4)};
}

static uint64_t max_values_within(const struct layout *layout, struct extent extent)
{
    uint64_t max = 0;
    for (uint32_t i = 0; i < layout->trace_count; i++) {
        const sparsehist_series *series = layout->traces[i].series;
        uint64_t within = 0;
        for (uint64_t row = 0; row < series->distinct && within <= MAX_COLUMNS; row++)
            within +=
                series_real(series, row) >= extent.low && series_real(series, row) <= extent.high;
        max = max_u64(max, within);
    }
    return max;
}

/* Integers get a width of a power of two, so that values in steps of 4 or 16 make no comb. */
static long double natural_width(const struct layout *layout, struct extent extent)
{
    long double span = extent.high - extent.low;
    if (layout->values.is_whole && span > FEW_VALUES && span < MAX_COLUMNS)
        return 1;
    if (max_values_within(layout, extent) <= MAX_COLUMNS)
        return 0;
    return layout->values.is_whole ? exp2l(ceill(log2l((span + 1) / 512))) : span / FLOAT_COLUMNS;
}

static bool trace_columns(struct trace *trace, struct layout *layout, struct extent extent)
{
    const sparsehist_series *series = trace->series;
    trace->columns = calloc(min_u64(series->distinct, MAX_COLUMNS) + 1, sizeof *trace->columns);
    long double width = layout->column_width;
    long double start = extent.low - (layout->values.is_whole ? 0.5 : 0);
    long double last = width > 0 ? ceill((extent.high - start) / width - 1e-9L) - 1 : 0;
    for (uint64_t row = 0; trace->columns && row < series->distinct; row++) {
        long double value = series_real(series, row);
        trace->below += value < extent.low ? series->counts[row] : 0;
        if (value < extent.low || value > extent.high) {
            trace->outside += series->counts[row];
            continue;
        }
        long double left =
            width > 0 ? start + fminl(floorl((value - start) / width), last) * width : value;
        struct column *column = trace->columns + trace->column_count;
        if (trace->column_count > 0 && left > column[-1].left)
            layout->min_gap = fminl(layout->min_gap, left - column[-1].left);
        if (trace->column_count == 0 || left > column[-1].left)
            trace->columns[trace->column_count++] = (struct column){left, left + width, 0};
        trace->columns[trace->column_count - 1].count += series->counts[row];
    }
    return trace->columns != NULL;
}

/* The very bins that the other formats list. */
static bool trace_bins(struct trace *trace, const struct listing *listing, bool is_whole)
{
    struct bars bins;
    if (!bars_of_bins(&bins, trace->series, sparsehist_histogram_type(listing->histogram),
                      listing->options->bins, listing->options->range))
        return false;
    trace->columns = calloc(bins.count + 1, sizeof *trace->columns);
    trace->outside = trace->series->total;
    for (uint64_t i = 0; trace->columns && i < bins.count; i++) {
        struct column column = {number_as_real(bins.items[i].low) - 0.5 * is_whole,
                                number_as_real(bins.items[i].high) + 0.5 * is_whole,
                                bins.items[i].count};
        if (column.count > 0 && isfinite(column.left)) {
            trace->columns[trace->column_count++] = column;
            trace->outside -= column.count;
        }
    }
    long double start = trace->columns && trace->column_count ? trace->columns->left : -INFINITY;
    for (uint64_t row = 0; row < trace->series->distinct && series_real(trace->series, row) < start;
         row++)
        trace->below += trace->series->counts[row];
    free(bins.items);
    return trace->columns != NULL;
}

/* Wide enough for the outermost columns and bars. */
static void fit_scale(struct layout *layout, struct extent extent)
{
    long double span = extent.high - extent.low;
    long double margin = layout->values.is_whole ? 0.5 : 0;
    if (span == 0)
        margin = layout->values.is_whole || extent.low == 0 ? 1 : fabsl(extent.low) / 2;
    else if (layout->column_width == 0 && !layout->is_binned)
        margin = fmaxl(fminl(layout->min_gap, span) / 2, span / 100);
    layout->values.low = extent.low - margin;
    layout->values.high = extent.high + margin;
    for (uint32_t i = 0; i < layout->trace_count; i++) {
        const struct trace *trace = &layout->traces[i];
        if (trace->column_count > 0)
            layout->values.high =
                fmaxl(layout->values.high, trace->columns[trace->column_count - 1].right);
    }
}

bool layout_make(struct layout *layout, const struct listing *listing)
{
    const struct options *options = listing->options;
    *layout = (struct layout){.min_gap = INFINITY, .is_binned = options->bins > 0};
    bool is_whole = !type_is_float(sparsehist_histogram_type(listing->histogram));
    layout->values.is_whole = is_whole;
    if (!choose_traces(layout, listing))
        return false;
    sparsehist_number low;
    sparsehist_number high;
    struct extent extent = options->range && parse_range(options->range, &low, &high)
                               ? (struct extent){number_as_real(low), number_as_real(high)}
                               : natural_extent(layout, !options->bins);
    if (is_whole && ceill(extent.low) <= floorl(extent.high))
        extent = (struct extent){ceill(extent.low), floorl(extent.high)};
    layout->column_width = options->bins ? 0 : natural_width(layout, extent);
    for (struct trace *trace = layout->traces; trace < layout->traces + layout->trace_count;
         trace++) {
        if (!(options->bins ? trace_bins(trace, listing, is_whole)
                            : trace_columns(trace, layout, extent)))
            return false;
    }
    fit_scale(layout, extent);
    return true;
}

void layout_free(struct layout *layout)
{
    for (uint32_t i = 0; i < layout->trace_count; i++)
        free(layout->traces[i].columns);
    free(layout->traces);
}
