#include "listing.h"

#include <strings.h>

const struct text_format *text_format_named(const char *name)
{
    static const struct text_format formats[] = {
        {"table", print_table, false},
        {"csv", print_csv, true},
        {"tsv", print_tsv, true},
        {"json", print_json, false},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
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
