/* Counts over values, with all channels in one plot. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bars.h"
#include "plot.h"

enum {
    FEW_VALUES = 48,
    MAX_COLUMNS = PLOT_WIDTH,
    FLOAT_COLUMNS = PLOT_WIDTH / 2,
    MAX_IN_LEGEND = 10,
    LEGEND_STEP = 72,
    MAX_BAR_WIDTH = 60,
    SPIKE = 4 /* times the third tallest column */
};

/* ---- Which values are shown, and how they are grouped, so that ten or millions read well ---- */

/* Samples from `left` to `right`, which are equal for a single value. */
struct column {
    long double left;
    long double right;
    uint64_t count;
};

struct trace {
    const sparsehist_series *series;
    struct column *columns; /* ascending; none is empty */
    size_t column_count;
    uint64_t below; /* samples left of the plot */
    uint64_t outside;
};

struct layout {
    struct trace *traces;
    uint32_t trace_count;
    bool hides_alpha;
    struct scale values;
    long double column_width; /* 0 if each value stands alone */
    long double min_gap;      /* between two such values */
    bool is_binned;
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

/* False if memory is short. Call layout_free() whatever the result. */
static bool layout_make(struct layout *layout, const struct listing *listing)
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

static void layout_free(struct layout *layout)
{
    for (uint32_t i = 0; i < layout->trace_count; i++)
        free(layout->traces[i].columns);
    free(layout->traces);
}

/* ---- Drawing ---- */

struct plot {
    FILE *stream;
    const struct listing *listing;
    struct layout layout;
    struct scale heights;
    uint64_t cut_spike; /* the tallest, if it goes through the top */
};

static long double percent_of(const struct trace *trace, uint64_t count)
{
    return 100 * (long double)count / trace->series->total;
}

static uint64_t third_tallest(const struct trace *trace)
{
    uint64_t tallest[3] = {0};
    for (size_t i = 0; i < trace->column_count; i++) {
        uint64_t count = trace->columns[i].count;
        for (unsigned place = 0; place < 3; place++) {
            uint64_t lower = min_u64(count, tallest[place]);
            tallest[place] = max_u64(count, tallest[place]);
            count = lower;
        }
    }
    return tallest[2];
}

/* Clipped black and white pile up in a spike each, which would flatten all else. */
static long double cut_spikes(struct plot *plot, long double highest)
{
    uint64_t body = 0;
    for (uint32_t i = 0; i < plot->layout.trace_count; i++) {
        if (plot->layout.traces[i].column_count <= FEW_VALUES)
            return highest;
        body = max_u64(body, third_tallest(&plot->layout.traces[i]));
    }
    plot->cut_spike = highest / SPIKE > body ? (uint64_t)highest : 0;
    return plot->cut_spike ? 1.2L * body : highest;
}

static struct scale measure_heights(struct plot *plot)
{
    const struct options *options = plot->listing->options;
    long double lowest = INFINITY;
    long double highest = options->cumulative ? 100 : 1;
    for (uint32_t i = 0; i < plot->layout.trace_count; i++) {
        const struct trace *trace = &plot->layout.traces[i];
        for (size_t column = 0; column < trace->column_count; column++) {
            uint64_t count = trace->columns[column].count;
            long double height = options->cumulative ? percent_of(trace, count) : count;
            lowest = fminl(lowest, height);
            highest = fmaxl(highest, height);
        }
    }
    if (!options->cumulative && !options->log)
        highest = cut_spikes(plot, highest);
    return scale_of_heights(fminl(lowest, options->cumulative ? 10 : 1), highest, options->log);
}

static void draw_cumulative(const struct plot *plot, const struct trace *trace)
{
    uint64_t seen = trace->below;
    fprintf(plot->stream, "fill=\"none\" stroke-width=\"1.5\" d=\"M%d %.1f", PLOT_LEFT,
            y_of(&plot->heights, percent_of(trace, seen)));
    for (size_t i = 0; i < trace->column_count; i++) {
        const struct column *column = &trace->columns[i];
        seen += column->count;
        fprintf(plot->stream, "H%.1fL%.1f %.1f", x_of(&plot->layout.values, column->left),
                x_of(&plot->layout.values, column->right),
                y_of(&plot->heights, percent_of(trace, seen)));
    }
    fprintf(plot->stream, "H%d", PLOT_LEFT + PLOT_WIDTH);
}

/* Neighbouring columns share one outline. */
static void draw_outline(const struct plot *plot, const struct trace *trace)
{
    fprintf(plot->stream, "fill-opacity=\"%.2g\" d=\"",
            plot->layout.trace_count == 1 ? 0.6 : 0.6 / plot->layout.trace_count);
    double end = -1;
    for (size_t i = 0; i < trace->column_count; i++) {
        const struct column *column = &trace->columns[i];
        double start = x_of(&plot->layout.values, column->left);
        if (start > end + 0.001 && i > 0)
            fprintf(plot->stream, "V%d", PLOT_BOTTOM);
        if (start > end + 0.001)
            fprintf(plot->stream, "M%.1f %d", start, PLOT_BOTTOM);
        end = x_of(&plot->layout.values, column->right);
        fprintf(plot->stream, "V%.1fH%.1f", y_of(&plot->heights, column->count), end);
    }
    fprintf(plot->stream, "V%d", PLOT_BOTTOM);
}

/* The channels stand side by side where there is room. */
static void draw_bars(const struct plot *plot, const struct trace *trace)
{
    const struct layout *layout = &plot->layout;
    long double gap = PLOT_WIDTH * layout->min_gap / (layout->values.high - layout->values.low);
    double share = (double)fminl(0.8 * gap, MAX_BAR_WIDTH) / layout->trace_count;
    double offset = share * ((double)(trace - layout->traces) - (layout->trace_count - 1) / 2.0);
    fprintf(plot->stream, "fill=\"none\" stroke-width=\"%.1f\" stroke-opacity=\"0.8\" d=\"",
            fmax(share, trace->column_count > 100 ? 1 : 2));
    for (size_t i = 0; i < trace->column_count; i++)
        fprintf(plot->stream, "M%.1f %dV%.1f",
                x_of(&layout->values, trace->columns[i].left) + offset, PLOT_BOTTOM,
                y_of(&plot->heights, trace->columns[i].count));
}

static void draw_trace(const struct plot *plot, uint32_t index)
{
    const struct trace *trace = &plot->layout.traces[index];
    const char *color = series_color(plot->listing, trace->series);
    struct channel_name name = listing_series_name(plot->listing, trace->series);
    if (plot->layout.trace_count > 1 && index < MAX_IN_LEGEND)
        fprintf(plot->stream,
                "<text x=\"%u\" y=\"64\" fill=\"%s\" font-weight=\"bold\">%s</text>\n",
                PLOT_LEFT + index * LEGEND_STEP, color, name.text);
    if (trace->column_count == 0)
        return;
    fprintf(plot->stream, "<path id=\"%s\" stroke=\"%s\" ", name.text, color);
    if (plot->listing->options->cumulative) {
        draw_cumulative(plot, trace);
    } else if (trace->columns->left == trace->columns->right) {
        draw_bars(plot, trace);
    } else {
        fprintf(plot->stream, "fill=\"%s\" ", color);
        draw_outline(plot, trace);
    }
    fputs("\"/>\n", plot->stream);
}

static void draw_heights(const struct plot *plot)
{
    const struct layout *layout = &plot->layout;
    char label[64] = "samples";
    if (plot->listing->options->cumulative)
        snprintf(label, sizeof label, "share of the samples up to the value");
    else if (layout->is_binned)
        snprintf(label, sizeof label, "samples in a bin");
    else if (layout->column_width > 0 && (layout->column_width != 1 || !layout->values.is_whole))
        snprintf(label, sizeof label, "samples in a bin of %.*Lg", layout->values.is_whole ? 9 : 3,
                 layout->column_width);
    frame_draw_heights(plot->stream, &plot->heights, plot->listing->options->cumulative ? "%" : "",
                       label);
}

static void close_with_note(const struct plot *plot)
{
    uint64_t outside = 0;
    for (uint32_t i = 0; i < plot->layout.trace_count; i++)
        outside = saturating_sum(outside, plot->layout.traces[i].outside);
    char note[200] = "";
    if (outside > 0)
        snprintf(note, sizeof note, "Samples beyond this range: %s. ", count_as_text(outside).text);
    if (plot->cut_spike)
        snprintf(note + strlen(note), sizeof note - strlen(note), "Cut at the top: up to %s. ",
                 count_as_text(plot->cut_spike).text);
    snprintf(note + strlen(note), sizeof note - strlen(note), "%s",
             plot->layout.hides_alpha ? "Alpha is not shown." : "");
    const sparsehist_histogram *histogram = plot->listing->histogram;
    const char *key = histogram_key_name(histogram);
    frame_close(plot->stream, strcmp(key, "channels") == 0 ? "value" : key, note);
}

bool plot_values(FILE *stream, const struct listing *listing)
{
    struct plot plot = {stream, .listing = listing};
    bool is_laid_out = layout_make(&plot.layout, listing);
    if (is_laid_out) {
        plot.heights = measure_heights(&plot);
        frame_open(stream, listing);
        draw_heights(&plot);
        frame_draw_values(stream, &plot.layout.values);
        for (uint32_t i = 0; i < plot.layout.trace_count; i++)
            draw_trace(&plot, i);
        close_with_note(&plot);
    }
    layout_free(&plot.layout);
    return is_laid_out;
}
