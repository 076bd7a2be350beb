/* CSV and TSV. Every field but the file's name is a number or a fixed word. */
#include <inttypes.h>
#include <string.h>

#include "batcher.h"
#include "bytes.h"
#include "listing.h"
#include "number.h"
#include "rows.h"

/* A spreadsheet would run a name such as "=1+1" as a formula; "./=1+1" is the same file. */
static void add_file_name(struct bytes *text, const char *name)
{
    bool needs_quotes = name[strcspn(name, ",;\"\t\r\n")] != '\0';
    bool looks_like_formula = strchr("=+-@\t\r\n ", name[0]) && strcmp(name, "-") != 0;
    bytes_print(text, "%s%s", needs_quotes ? "\"" : "", looks_like_formula ? "./" : "");
    for (; *name; name++) {
        bytes_add(text, name, 1);
        bytes_add(text, name, *name == '"');
    }
    bytes_add(text, "\"", needs_quotes);
}

struct bytes listing_lead(const struct listing *listing, char separator)
{
    struct bytes lead = {0};
    if (listing->names_pages) {
        add_file_name(&lead, listing->options->input);
        bytes_print(&lead, "%c%" PRIu64 "%c", separator, listing->pages[0], separator);
    }
    return lead;
}

static void print_header(FILE *stream, const struct listing *listing, char separator)
{
    if (listing->names_pages)
        fprintf(stream, "file%cpage%c", separator, separator);
    if (listing->names_channels)
        fprintf(stream, "channel%c", separator);
    uint32_t components = sparsehist_histogram_series(listing->histogram, 0)->components;
    for (uint32_t component = 0; component < components; component++)
        fprintf(stream, "%s%c", listing_column_name(listing, component).text, separator);
    fputs("count\n", stream);
}

static bool print_series(FILE *stream, const struct listing *listing,
                         const sparsehist_series *series, const struct bytes *lead, char separator)
{
    struct rows rows;
    if (!rows_select(&rows, series, listing->options->top))
        return false;
    struct batcher batcher;
    batcher_start(&batcher, stream);
    for (uint64_t position = 0; position < rows.count; position++) {
        uint64_t row = rows_at(&rows, position);
        batcher_add(&batcher, bytes_text(lead), lead->size);
        char *text = batcher_reserve(&batcher);
        if (listing->names_channels) {
            text = put_unsigned(text, series->channel);
            *text++ = separator;
        }
        for (uint32_t component = 0; component < series->components; component++) {
            text = put_number(text, sparsehist_series_value(series, row, component),
                              listing->image->type);
            *text++ = separator;
        }
        text = put_unsigned(text, series->counts[row]);
        *text++ = '\n';
        batcher.end = text;
    }
    batcher_flush(&batcher);
    rows_free(&rows);
    return true;
}

static bool print_separated(FILE *stream, const struct listing *listing, char separator)
{
    if (!listing->options->distinct && !listing->follows_another)
        print_header(stream, listing, separator);
    struct bytes lead = listing_lead(listing, separator);
    bool is_printed = !lead.failed;
    for (uint32_t i = 0; is_printed && i < sparsehist_histogram_series_count(listing->histogram);
         i++) {
        const sparsehist_series *series = sparsehist_histogram_series(listing->histogram, i);
        if (listing->options->distinct)
            fprintf(stream, "%" PRIu64 "\n", series->distinct);
        else
            is_printed = print_series(stream, listing, series, &lead, separator);
    }
    bytes_free(&lead);
    return is_printed;
}

bool print_csv(FILE *stream, const struct listing *listing)
{
    return print_separated(stream, listing, ',');
}

bool print_tsv(FILE *stream, const struct listing *listing)
{
    return print_separated(stream, listing, '\t');
}
