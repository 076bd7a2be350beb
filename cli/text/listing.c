#include "listing.h"

#include <strings.h>

const struct text_format histogram_formats[TEXT_FORMATS] = {
    {"table", print_table, false},
    {"csv", print_csv, true},
    {"tsv", print_tsv, true},
    {"json", print_json, false},
};

const struct text_format *text_format_named(const struct text_format formats[TEXT_FORMATS],
                                            const char *name)
{
    for (size_t i = 0; i < TEXT_FORMATS; i++) {
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    }
    return NULL;
}

struct channel_name listing_column_name(const struct listing *listing, uint32_t component)
{
    const struct options *options = listing->options;
    if (options->key != SPARSEHIST_KEY_COLOR)
        return (struct channel_name){"value"};
    uint32_t channel = listing->channel_count ? listing->channels[component] : component;
    return image_channel_name(listing->image, channel);
}

struct channel_name listing_series_name(const struct listing *listing,
                                        const sparsehist_series *series)
{
    if (listing->options->key == SPARSEHIST_KEY_CHANNELS)
        return image_channel_name(listing->image, series->channel);
    struct channel_name name;
    snprintf(name.text, sizeof name.text, "%s", key_word(listing->options));
    return name;
}
