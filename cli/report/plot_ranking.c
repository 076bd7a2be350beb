/* The most common values or colours, a bar each. */
#include "base/ranking.h"

#include <math.h>

#include "plot.h"

enum {
    DEFAULT_BARS = 32,
    MAX_LABELS = 48,
    LEVEL_LABEL_WIDTH = 70
};

static void print_value(FILE *stream, const struct listing *listing,
                        const sparsehist_series *series, uint64_t row)
{
    for (uint32_t component = 0; component < series->components; component++)
        fprintf(stream, "%s%s", component > 0 ? " " : "",
                number_as_text(sparsehist_series_value(series, row, component),
                               sparsehist_histogram_type(listing->histogram))
                    .text);
}

struct bar_place {
    double left;
    double width;
    const struct swatches *swatches;
};

static void draw_bar(FILE *stream, const struct listing *listing, const struct scale *heights,
                     uint64_t row, struct bar_place place)
{
    const sparsehist_series *series = sparsehist_histogram_series(listing->histogram, 0);
    bool is_swatch = has_swatches(listing->histogram);
    char color[8];
    if (is_swatch)
        snprintf(color, sizeof color, "#%06x", swatch_of(place.swatches, row) & 0xffffff);
    else
        snprintf(color, sizeof color, "%s", series_color(listing, series));
    bool is_labelled = place.width * MAX_LABELS >= PLOT_WIDTH;
    double width = is_labelled ? fmin(0.8 * place.width, 80) : place.width;
    double middle = place.left + place.width / 2;
    /* Tall enough to show its colour. */
    double top = fmin(y_of(heights, series->counts[row]), PLOT_BOTTOM - (is_swatch ? 4 : 0));
    fprintf(stream,
            "<rect x=\"%.2f\" y=\"%.1f\" width=\"%.2f\" height=\"%.1f\" fill=\"%s\"%s><title>",
            middle - width / 2, top, width, PLOT_BOTTOM - top, color,
            is_labelled ? " stroke=\"#777\" stroke-width=\"0.5\"" : "");
    print_value(stream, listing, series, row);
    fprintf(stream, ": %s</title></rect>\n", count_as_text(series->counts[row]).text);
    if (!is_labelled)
        return;
    if (place.width >= LEVEL_LABEL_WIDTH)
        fprintf(stream, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">", middle,
                PLOT_BOTTOM + 19);
    else
        fprintf(stream,
                "<text transform=\"translate(%.1f %d) rotate(-45)\" text-anchor=\"end\" "
                "font-size=\"10\">",
                middle + 3, PLOT_BOTTOM + 12);
    if (is_swatch)
        fputs(color, stream);
    else
        print_value(stream, listing, series, row);
    fputs("</text>\n", stream);
}

bool plot_ranking(FILE *stream, const struct listing *listing)
{
    const struct options *options = listing->options;
    const sparsehist_series *series = sparsehist_histogram_series(listing->histogram, 0);
    struct ranking rows;
    if (!ranking_select(&rows, series,
                        options->top ? min_u64(options->top, PLOT_WIDTH) : DEFAULT_BARS))
        return false;
    struct scale heights =
        scale_of_heights(rows.count ? series->counts[ranking_at(&rows, rows.count - 1)] : 1,
                         rows.count ? series->counts[ranking_at(&rows, 0)] : 1, options->log);
    frame_open(stream, listing);
    frame_draw_heights(stream, &heights, "", "pixels");
    struct swatches swatches = swatches_of(listing->histogram);
    uint64_t shown = 0;
    for (uint64_t position = 0; position < rows.count; position++) {
        double width = PLOT_WIDTH / (double)rows.count;
        draw_bar(stream, listing, &heights, ranking_at(&rows, position),
                 (struct bar_place){PLOT_LEFT + (double)position * width, width, &swatches});
        shown += series->counts[ranking_at(&rows, position)];
    }
    char note[160];
    snprintf(note, sizeof note, "The %s most common of %s: %.3g%% of the pixels.",
             count_as_text(rows.count).text, count_as_text(series->distinct).text,
             100 * (double)shown / (double)max_u64(series->total, 1));
    frame_close(stream, "", note);
    ranking_free(&rows);
    return true;
}
