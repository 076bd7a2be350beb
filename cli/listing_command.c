#include "listing_command.h"

#include <string.h>

#include "counting.h"
#include "strips.h"
#include "text/swatch.h"

#define NO_ORDER "whole colours have no order for --bins, --range or --cumulative"

bool choose_text_format(const struct text_format *formats, const struct options *options,
                        const struct text_format **format, struct failure *failure)
{
    const char *extension = options->output ? path_extension(options->output) : NULL;
    const char *name = options->format ? options->format : extension;
    *format = name ? text_format_named(formats, name) : NULL;
    if (*format || !name)
        return true;
    char names[64] = "";
    for (const struct text_format *each = formats; each->name; each++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                 each == formats ? ""
                 : each[1].name  ? ", "
                                 : " or ",
                 each->name);
    if (options->format)
        return fail_usage(failure, NULL, "--format takes %s, not '%s'", names, name);
    return fail_usage(failure, options->output, "unknown extension; use --format %s", names);
}

bool choose_histogram_format(const struct options *options, const struct text_format **format,
                             struct failure *failure)
{
    if (!choose_text_format(histogram_formats, options, format, failure))
        return false;
    bool is_plot = *format && (*format)->print == print_svg;
    const char *fault = NULL;
    if (options->distinct + (options->top > 0) + (options->bins > 0) > 1)
        fault = "--distinct, --top and --bins exclude each other";
    else if (!is_plot && (options->log || options->cumulative))
        fault = "--log and --cumulative are for plots; use -o FILE.svg or --format svg";
    else if (options->range && !options->bins && !is_plot)
        fault = "--range needs --bins or a plot";
    else if (options->top && (options->range || options->cumulative))
        fault = "--top excludes --range and --cumulative";
    else if (options->distinct && *format && (*format)->holds_one)
        fault = "--distinct makes no plot and no palette";
    else if (options->key == SPARSEHIST_KEY_COLOR &&
             (options->bins || options->range || options->cumulative))
        fault = NO_ORDER;
    return !fault || fail_usage(failure, NULL, "%s", fault);
}

const struct text_format *format_for_output(const struct text_format *formats,
                                            const struct text_format *format,
                                            const struct output *output)
{
    return format ? format : text_format_named(formats, output->is_terminal ? "table" : "csv");
}

/* What only the histogram can tell, since it may be a saved one. NULL if all is well. */
static const char *objection_to(const struct text_format *format, const struct listing *listing)
{
    const struct options *options = listing->options;
    bool is_color = sparsehist_histogram_key(listing->histogram) == SPARSEHIST_KEY_COLOR;
    if (is_color && text_format_named(statistics_formats, format->name) == format)
        return "whole colours have no statistics";
    if (is_color && (options->bins || options->range || options->cumulative))
        return NO_ORDER;
    if (format->print == print_gpl && !has_swatches(listing->histogram))
        return "a palette needs whole gray, RGB or CMYK colours";
    if (format->print == print_svg && options->top &&
        sparsehist_histogram_series_count(listing->histogram) > 1)
        return "a plot of the top values shows one histogram; use --channel or --key";

    return NULL;
}

bool print_listing(struct output *output, const struct text_format *format, struct listing *listing,
                   const char *name)
{
    const char *objection = objection_to(format, listing);
    if (objection)
        return fail(output->failure, name, "%s", objection);
    listing->subject.size = sizeof listing->subject;
    listing->subject.format = format->saved_as;
    listing->subject.top = listing->options->top;
    bool is_printed = format->print(output->stream, listing) || fail_memory(output->failure, name);
    listing->subject.flags |= SPARSEHIST_SAVE_NO_HEADER;
    return is_printed;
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
                           uint64_t *flags)
{
    const struct options *options = pipeline->options;
    const struct source *source = &pipeline->source;
    const struct image first = source_image(source, source_seek_page(source, 0));
    bool names_pages = options->scope == SCOPE_PAGE;
    bool is_several = names_pages && source->page_count > 1;
    FOR_PAGES (page, source, 0, source->end) {
        struct image image = source_image(source, page);
        is_several |= !images_are_alike(&image, &first);
        if (options->key == SPARSEHIST_KEY_CHANNELS && !options->counts_indices &&
            !options->channels && image.channels > 1)
            *flags |= SPARSEHIST_SAVE_CHANNEL_COLUMN;
        if (format->saved_as != SPARSEHIST_TEXT_JSON && options->key == SPARSEHIST_KEY_COLOR &&
            !options->distinct && !have_same_channel_names(&image, &first))
            return reader_fail(&source->reader,
                               "the pages have different channels, which one heading cannot name; "
                               "use --pages or --format json");
    }
    *flags |= names_pages || is_several ? SPARSEHIST_SAVE_FILE_COLUMN : 0;
    return !is_several || !format->holds_one ||
           reader_fail(&source->reader, "a plot or a palette shows one histogram; use --pages");
}

static bool print_group(struct pipeline *pipeline, const struct group *group,
                        const struct text_format *format, struct listing *listing)
{
    bool names_pages = listing->subject.flags & SPARSEHIST_SAVE_FILE_COLUMN;
    struct bytes pages = {0};
    FOR_PAGES (page, &pipeline->source, group->first_page, pipeline->end_page) {
        struct image image = source_image(&pipeline->source, page);
        if (names_pages && images_are_alike(&image, &group->image))
            bytes_add(&pages, &(uint64_t){page + 1}, sizeof page);
    }
    listing->histogram = group->histogram;
    listing->summary = image_summarize(&group->image, names_pages ? group->page_count
                                                                  : pipeline->source.page_count);
    listing->subject.pages = (const uint64_t *)pages.data;
    listing->subject.page_count = pages.size / sizeof(uint64_t);
    bool is_printed =
        (!pages.failed || reader_fail_memory(&pipeline->source.reader)) &&
        print_listing(&pipeline->output, format, listing, pipeline->source.input.name);
    bytes_free(&pages);
    return is_printed;
}

static bool list_image(struct pipeline *pipeline, const struct text_format *format)
{
    struct listing listing = {pipeline->options, .subject.file = pipeline->options->input};
    bool is_done =
        strips_plan(pipeline, 0) && choose_columns(pipeline, format, &listing.subject.flags);
    while (is_done && pipeline_next_round(pipeline)) {
        is_done = count_round(pipeline);
        for (size_t i = 0; is_done && i < pipeline_group_count(pipeline); i++)
            is_done = print_group(pipeline, pipeline_group(pipeline, i), format, &listing);
    }
    return is_done;
}

static bool list_saved(struct pipeline *pipeline, const struct text_format *format)
{
    const struct options *options = pipeline->options;
    const struct source *source = &pipeline->source;
    struct listing listing = {options, source->saved, .subject.file = options->input,
                              .summary = saved_summarize(source->saved)};
    return saved_suits_options(source->saved, options, source->input.name, pipeline->failure) &&
           print_listing(&pipeline->output, format, &listing, source->input.name);
}

bool run_listing_command(const struct text_format *formats, const struct text_format *format,
                         const struct options *options, struct failure *failure)
{
    if (!check_counting_options(options, failure))
        return false;
    struct pipeline pipeline;
    bool is_done = pipeline_open(&pipeline, options, failure) && pipeline_open_output(&pipeline) &&
                   (pipeline.source.saved ? list_saved : list_image)(
                       &pipeline, format_for_output(formats, format, &pipeline.output)) &&
                   pipeline_finish(&pipeline);
    pipeline_close(&pipeline);
    return is_done;
}
