#include <inttypes.h>
#include <stdlib.h>

#include "bars.h"
#include "listing.h"

static void add_lead(struct batcher *batcher, const struct listing *listing,
                     const sparsehist_series *series)
{
    add_csv_lead(batcher, &listing->subject);
    if (has_channel_column(listing->histogram, &listing->subject))
        batcher_print(batcher, "%u%c", series->channel, csv_separator(&listing->subject));
}

static void add_csv_bins(struct batcher *batcher, const struct listing *listing,
                         const sparsehist_series *series, const struct bars *bins)
{
    sparsehist_type type = sparsehist_histogram_type(listing->histogram);
    char separator = csv_separator(&listing->subject);
    for (const struct bar *bin = bins->items; bin < bins->items + bins->count; bin++) {
        add_lead(batcher, listing, series);
        batcher_print(batcher, "%s%c%s%c%" PRIu64 "\n", number_as_text(bin->low, type).text,
                      separator, number_as_text(bin->high, type).text, separator, bin->count);
    }
}

static void add_json_bins(struct batcher *batcher, const struct listing *listing,
                          const struct bars *bins)
{
    static const char *const names[] = {"lows", "highs", "counts"};
    for (unsigned list = 0; list < 3; list++) {
        batcher_print(batcher, ", \"%s\": [", names[list]);
        for (uint64_t i = 0; i < bins->count; i++) {
            const struct bar *bin = &bins->items[i];
            const sparsehist_number numbers[] = {
                bin->low, bin->high, {SPARSEHIST_NUMBER_UNSIGNED, .as.u = bin->count}};
            batcher_add(batcher, ", ", i > 0 ? 2 : 0);
            batcher->end = put_json_number(batcher_reserve(batcher), numbers[list],
                                           sparsehist_histogram_type(listing->histogram));
        }
        batcher_print(batcher, "]");
    }
}

static bool add_series(struct batcher *batcher, const struct listing *listing, uint32_t index)
{
    const struct options *options = listing->options;
    const sparsehist_series *series = sparsehist_histogram_series(listing->histogram, index);
    bool is_json = listing->subject.format == SPARSEHIST_TEXT_JSON;
    struct bars bins = {0};
    if (options->bins && !bars_of_bins(&bins, series, sparsehist_histogram_type(listing->histogram),
                                       options->bins, options->range))
        return false;
    if (is_json) {
        batcher_print(batcher, "%s{\"channel\": %u, \"total\": %" PRIu64 ", \"skipped\": %" PRIu64,
                      index > 0 ? ", " : "", series->channel, series->total, series->skipped);
        if (options->bins)
            add_json_bins(batcher, listing, &bins);
        else
            batcher_print(batcher, ", \"distinct\": %" PRIu64, series->distinct);
        batcher_print(batcher, "}");
    } else if (options->bins) {
        add_csv_bins(batcher, listing, series, &bins);
    } else {
        if (options->is_one_of_many)
            add_lead(batcher, listing, series);
        batcher_print(batcher, "%" PRIu64 "\n", series->distinct);
    }
    free(bins.items);
    return true;
}

static void add_heading(struct batcher *batcher, const struct listing *listing)
{
    const sparsehist_save_options *subject = &listing->subject;
    uint32_t bins = listing->options->bins;
    if (subject->format == SPARSEHIST_TEXT_JSON) {
        batcher_print(batcher, "{\"format\": \"sparsehist\", \"version\": %d, ", JSON_VERSION);
        add_json_subject(batcher, listing->histogram, subject);
        if (bins)
            batcher_print(batcher, "\"bins\": %u, ", bins);
        batcher_print(batcher, "\"histograms\": [");
    } else if ((bins || listing->options->is_one_of_many) && !listing_follows_another(listing)) {
        char separator = csv_separator(subject);
        add_csv_lead_heading(batcher, subject);
        if (has_channel_column(listing->histogram, subject))
            batcher_print(batcher, "channel%c", separator);
        if (bins)
            batcher_print(batcher, "low%chigh%c", separator, separator);
        batcher_print(batcher, bins ? "count\n" : "distinct\n");
    }
}

bool print_summary(FILE *stream, const struct listing *listing)
{
    struct batcher batcher;
    batcher_start_on(&batcher, stream);
    add_heading(&batcher, listing);
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(listing->histogram); i++) {
        if (!add_series(&batcher, listing, i))
            return false;
    }
    if (listing->subject.format == SPARSEHIST_TEXT_JSON)
        batcher_print(&batcher, "]}\n");
    batcher_flush(&batcher);
    return true;
}
