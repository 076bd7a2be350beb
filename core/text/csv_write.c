/* CSV and TSV. Every field but the file's name is a number or a fixed word. */
#include "labels.h"
#include "ranking.h"
#include "text.h"

static void add_header(struct batcher *batcher, const sparsehist_histogram *histogram,
                       const sparsehist_save_options *options)
{
    char separator = csv_separator(options);
    add_csv_lead_heading(batcher, options);
    if (has_channel_column(histogram, options))
        batcher_print(batcher, "channel%c", separator);
    for (uint32_t component = 0; component < histogram->series->shown.components; component++)
        batcher_print(batcher, "%s%c", column_name(histogram, component).text, separator);
    batcher_print(batcher, "count\n");
}

static bool add_series(struct batcher *batcher, const sparsehist_histogram *histogram,
                       const sparsehist_series *series, const sparsehist_save_options *options)
{
    struct ranking rows;
    if (!ranking_select(&rows, series, options->top))
        return false;
    char separator = csv_separator(options);
    bool names_channel = has_channel_column(histogram, options);
    for (uint64_t position = 0; position < rows.count && !batcher->failed; position++) {
        uint64_t row = ranking_at(&rows, position);
        add_csv_lead(batcher, options);
        char *text = batcher_reserve(batcher);
        if (names_channel) {
            text = put_unsigned(text, series->channel);
            *text++ = separator;
        }
        for (uint32_t component = 0; component < series->components; component++) {
            text = put_number(text, sparsehist_series_value(series, row, component),
                              histogram->format.type);
            *text++ = separator;
        }
        text = put_unsigned(text, series->counts[row]);
        *text++ = '\n';
        batcher->end = text;
    }
    ranking_free(&rows);
    return true;
}

bool csv_write(struct batcher *batcher, const sparsehist_histogram *histogram,
               const sparsehist_save_options *options)
{
    if (!(options->flags & SPARSEHIST_SAVE_NO_HEADER))
        add_header(batcher, histogram, options);
    for (uint32_t i = 0; i < histogram->series_count; i++) {
        if (!add_series(batcher, histogram, &histogram->series[i].shown, options))
            return false;
    }
    return true;
}
