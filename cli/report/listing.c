#include "listing.h"

#include <strings.h>

static int write_to_stream(void *stream, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) != size;
}

static bool print_saved(FILE *stream, const struct listing *listing)
{
    if (listing->options->bins || listing->options->distinct)
        return print_summary(stream, listing);
    return sparsehist_histogram_save(listing->histogram, &listing->subject, write_to_stream, stream,
                                     NULL) != SPARSEHIST_ERROR_MEMORY;
}

const struct text_format histogram_formats[] = {
    {"table", print_table, SPARSEHIST_TEXT_JSON, false},
    {"csv", print_saved, SPARSEHIST_TEXT_CSV, false},
    {"tsv", print_saved, SPARSEHIST_TEXT_TSV, false},
    {"json", print_saved, SPARSEHIST_TEXT_JSON, false},
    {"gpl", print_gpl, SPARSEHIST_TEXT_JSON, true},
    {"svg", print_svg, SPARSEHIST_TEXT_JSON, true},
    {0},
};

const struct text_format *text_format_named(const struct text_format *formats, const char *name)
{
    while (formats->name && strcasecmp(name, formats->name) != 0)
        formats++;
    return formats->name ? formats : NULL;
}

struct channel_name listing_series_name(const struct listing *listing,
                                        const sparsehist_series *series)
{
    const sparsehist_histogram *histogram = listing->histogram;
    const sparsehist_view *format = sparsehist_histogram_format(histogram);
    bool is_unnamed = sparsehist_histogram_is_guessed(histogram) && format->channels == 1;
    if (sparsehist_histogram_key(histogram) == SPARSEHIST_KEY_CHANNELS && !is_unnamed)
        return channel_name(format, series->channel);
    struct channel_name name;
    snprintf(name.text, sizeof name.text, "%s",
             is_unnamed ? "values" : histogram_key_name(histogram));
    return name;
}

void buffered_start_on(struct buffered_writer *out, FILE *stream)
{
    buffered_start(out, write_to_stream, stream);
}
