/* One object on one line. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "batcher.h"
#include "escape.h"
#include "listing.h"
#include "number.h"
#include "rows.h"

static char *put_json_number(char *text, sparsehist_number number, sparsehist_type type)
{
    if (number.kind == SPARSEHIST_NUMBER_FLOAT && isinf(number.as.f))
        return stpcpy(text, number.as.f < 0 ? "\"-inf\"" : "\"inf\"");
    return put_number(text, number, type);
}

static char *put_comma(char *text, uint64_t position)
{
    return position > 0 ? stpcpy(text, ", ") : text;
}

static char *put_value(char *text, const struct listing *listing, const sparsehist_series *series,
                       uint64_t row)
{
    bool is_list = listing->options->key == SPARSEHIST_KEY_COLOR;
    if (is_list)
        *text++ = '[';
    for (uint32_t component = 0; component < series->components; component++) {
        sparsehist_number number = sparsehist_series_value(series, row, component);
        text = put_json_number(put_comma(text, component), number, listing->image->type);
    }
    if (is_list)
        *text++ = ']';
    return text;
}

static bool print_rows(FILE *stream, const struct listing *listing, const sparsehist_series *series)
{
    struct rows rows;
    if (!rows_select(&rows, series, listing->options->top))
        return false;
    struct batcher batcher;
    batcher_start(&batcher, stream);
    batcher.end = stpcpy(batcher_reserve(&batcher), "\"values\": [");
    for (uint64_t position = 0; position < rows.count; position++) {
        char *text = put_comma(batcher_reserve(&batcher), position);
        batcher.end = put_value(text, listing, series, rows_at(&rows, position));
    }
    batcher.end = stpcpy(batcher_reserve(&batcher), "], \"counts\": [");
    for (uint64_t position = 0; position < rows.count; position++) {
        char *text = put_comma(batcher_reserve(&batcher), position);
        batcher.end = put_unsigned(text, series->counts[rows_at(&rows, position)]);
    }
    batcher.end = stpcpy(batcher_reserve(&batcher), "]");
    batcher_flush(&batcher);
    rows_free(&rows);
    return true;
}

static bool print_series(FILE *stream, const struct listing *listing,
                         const sparsehist_series *series)
{
    fprintf(stream, "{\"channel\": %u, \"total\": %" PRIu64 ", \"skipped\": %" PRIu64 ", ",
            series->channel, series->total, series->skipped);
    if (listing->options->distinct)
        fprintf(stream, "\"distinct\": %" PRIu64, series->distinct);
    else if (!print_rows(stream, listing, series))
        return false;
    fputc('}', stream);
    return true;
}

/* What a reader must know if the listing is not the whole histogram of the whole pixel. */
static void print_narrowing(FILE *stream, const struct listing *listing)
{
    const struct options *options = listing->options;
    if (options->top)
        fprintf(stream, "\"top\": %" PRIu64 ", ", options->top);
    if (options->key != SPARSEHIST_KEY_COLOR || listing->channel_count == 0)
        return;
    for (uint32_t i = 0; i < listing->channel_count; i++)
        fprintf(stream, "%s%u", i > 0 ? ", " : "\"channels\": [", listing->channels[i]);
    fputs("], ", stream);
}

static void print_pages(FILE *stream, const struct listing *listing)
{
    fprintf(stream, ", \"page\": %" PRIu64, listing->pages[0]);
    if (listing->page_count == 1)
        return;
    for (uint64_t i = 0; i < listing->page_count; i++)
        fprintf(stream, "%s%" PRIu64, i > 0 ? ", " : ", \"pages\": [", listing->pages[i]);
    fputc(']', stream);
}

void print_json_subject(FILE *stream, const struct listing *listing)
{
    fputs("\"file\": ", stream);
    escape_for_json(stream, listing->options->input);
    if (listing->names_pages)
        print_pages(stream, listing);
    fprintf(stream, ", \"type\": \"%s\", \"key\": \"%s\", ",
            sparsehist_type_name(listing->image->type), key_word(listing->options));
}

bool print_json(FILE *stream, const struct listing *listing)
{
    fputs("{\"format\": \"sparsehist\", \"version\": 1, ", stream);
    print_json_subject(stream, listing);
    print_narrowing(stream, listing);
    fputs("\"histograms\": [", stream);
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(listing->histogram); i++) {
        fputs(i > 0 ? ", " : "", stream);
        if (!print_series(stream, listing, sparsehist_histogram_series(listing->histogram, i)))
            return false;
    }
    fputs("]}\n", stream);
    return true;
}
