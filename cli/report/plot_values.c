/* Counts over values, with all channels in one plot. */
#include <math.h>
#include <string.h>

#include "plot.h"

enum {
    MAX_IN_LEGEND = 10,
    LEGEND_STEP = 72,
    MAX_BAR_WIDTH = 60,
    SPIKE = 4 /* times the third tallest column */
};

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
