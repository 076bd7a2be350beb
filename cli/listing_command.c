#include "listing_command.h"

#include <string.h>

#include "strips.h"

#define FORMATS "table, csv, tsv or json"

/* Leaves `*format` NULL if the output is to decide. */
static bool choose_format(const struct text_format *formats, const struct options *options,
                          const struct text_format **format, struct failure *failure)
{
    const char *extension = options->output ? path_extension(options->output) : NULL;
    const char *name = options->format ? options->format : extension;
    *format = name ? text_format_named(formats, name) : NULL;
    if (*format || !name)
        return true;
    if (options->format)
        return fail_usage(failure, NULL, "--format takes " FORMATS ", not '%s'", name);
    return fail_usage(failure, options->output, "unknown extension; use --format " FORMATS);
}

static bool check_options(const struct options *options, struct failure *failure)
{
    bool mixes_channels =
        options->key == SPARSEHIST_KEY_LUMA || options->key == SPARSEHIST_KEY_VALUE;
    if ((mixes_channels || options->counts_indices) && options->channels)
        return fail_usage(failure, NULL, "--channel needs --key channels or --key color");
    return true;
}

static bool create_counter(struct pipeline *pipeline, struct group *group)
{
    static const uint32_t index_channel = 0;
    bool counts_indices = pipeline->options->counts_indices;
    sparsehist_count_options wanted = {
        .size = sizeof wanted,
        .key = pipeline->options->key,
        .channels = counts_indices ? &index_channel : (const uint32_t *)pipeline->channels.data,
        .channel_count = counts_indices ? 1 : pipeline->channels.size / sizeof(uint32_t),
    };
    sparsehist_view format = source_format(&pipeline->source, &group->image);
    sparsehist_error error;
    return sparsehist_counter_new(pipeline->context, &format, &wanted, &group->counter, &error) ==
               SPARSEHIST_OK ||
           pipeline_fail(pipeline, &error);
}

static bool have_same_channel_names(const struct image *a, const struct image *b)
{
    bool same = a->channels == b->channels;
    for (uint32_t channel = 0; same && channel < a->channels; channel++)
        same =
            strcmp(image_channel_name(a, channel).text, image_channel_name(b, channel).text) == 0;
    return same;
}

/* All histograms of a file go under one heading. */
static bool choose_columns(const struct pipeline *pipeline, const struct text_format *format,
                           struct listing *listing)
{
    const struct options *options = pipeline->options;
    const struct source *source = &pipeline->source;
    const struct image first = source_image(source, source_seek_page(source, 0));
    listing->names_pages = options->scope == SCOPE_PAGE;
    FOR_PAGES (page, source, 0, source->end) {
        struct image image = source_image(source, page);
        listing->names_pages |= !images_are_alike(&image, &first);
        listing->names_channels |=
            options->key == SPARSEHIST_KEY_CHANNELS && !options->counts_indices &&
            (options->channels ? listing->channel_count : image.channels) > 1;
        if (format->has_columns && options->key == SPARSEHIST_KEY_COLOR && !options->distinct &&
            !have_same_channel_names(&image, &first))
            return reader_fail(&source->reader,
                               "the pages have different channels, which one heading cannot name; "
                               "use --pages or --format json");
    }
    return true;
}

static bool print_group(struct pipeline *pipeline, const struct group *group,
                        const struct text_format *format, struct listing *listing)
{
    struct bytes pages = {0};
    FOR_PAGES (page, &pipeline->source, group->first_page, pipeline->end_page) {
        struct image image = source_image(&pipeline->source, page);
        if (listing->names_pages && images_are_alike(&image, &group->image))
            bytes_add(&pages, &(uint64_t){page + 1}, sizeof page);
    }
    listing->image = &group->image;
    listing->histogram = group->histogram;
    listing->pages = (const uint64_t *)pages.data;
    listing->page_count = listing->names_pages ? group->page_count : pipeline->source.page_count;
    bool is_printed = (!pages.failed && format->print(pipeline->output.stream, listing)) ||
                      reader_fail_memory(&pipeline->source.reader);
    listing->follows_another = true;
    bytes_free(&pages);
    return is_printed;
}

static bool count(struct pipeline *pipeline, const struct text_format *formats,
                  const struct text_format *format)
{
    struct listing listing = {pipeline->options, (const uint32_t *)pipeline->channels.data,
                              .channel_count = pipeline->channels.size / sizeof(uint32_t)};
    format = format ? format
                    : text_format_named(formats, pipeline->output.is_terminal ? "table" : "csv");
    bool is_done = choose_columns(pipeline, format, &listing);
    while (is_done && pipeline_next_round(pipeline)) {
        for (size_t i = 0; is_done && i < pipeline_group_count(pipeline); i++)
            is_done = create_counter(pipeline, pipeline_group(pipeline, i));
        is_done = is_done && pipeline_count(pipeline);
        for (size_t i = 0; is_done && i < pipeline_group_count(pipeline); i++)
            is_done = print_group(pipeline, pipeline_group(pipeline, i), format, &listing);
    }
    return is_done;
}

bool run_listing_command(const struct text_format formats[TEXT_FORMATS],
                         const struct options *options, struct failure *failure)
{
    const struct text_format *format;
    if (!choose_format(formats, options, &format, failure) || !check_options(options, failure))
        return false;

    struct pipeline pipeline;
    bool is_done = pipeline_open(&pipeline, options, failure) && pipeline_open_output(&pipeline) &&
                   strips_plan(&pipeline, 0) && count(&pipeline, formats, format) &&
                   pipeline_finish(&pipeline);
    pipeline_close(&pipeline);
    return is_done;
}
