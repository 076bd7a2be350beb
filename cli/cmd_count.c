#include "command.h"
#include "pipeline.h"
#include "text/listing.h"

#define FORMATS "table, csv, tsv or json"

/* Leaves `*format` NULL if the output is to decide. */
static bool choose_format(const struct options *options, const struct text_format **format,
                          struct failure *failure)
{
    const char *extension = options->output ? path_extension(options->output) : NULL;
    const char *name = options->format ? options->format : extension;
    *format = name ? text_format_named(name) : NULL;
    if (*format || !name)
        return true;
    if (options->format)
        return fail_usage(failure, NULL, "--format takes " FORMATS ", not '%s'", name);
    return fail_usage(failure, options->output, "unknown extension; use --format " FORMATS);
}

static bool check_options(const struct options *options, struct failure *failure)
{
    if (options->distinct && options->top)
        return fail_usage(failure, NULL, "--distinct and --top exclude each other");
    bool mixes_channels =
        options->key == SPARSEHIST_KEY_LUMA || options->key == SPARSEHIST_KEY_VALUE;
    if (mixes_channels && options->channel_count)
        return fail_usage(failure, NULL, "--channel needs --key channels or --key color");
    return true;
}

static bool count(struct pipeline *pipeline, sparsehist_histogram **histogram)
{
    const struct options *options = pipeline->options;
    sparsehist_count_options wanted = {
        .size = sizeof wanted,
        .key = options->key,
        .channels = options->channels,
        .channel_count = options->channel_count,
    };
    sparsehist_counter *counter;
    sparsehist_error error;
    if (sparsehist_counter_new(pipeline->context, &pipeline->format, &wanted, &counter, &error) !=
        SPARSEHIST_OK)
        return pipeline_fail(pipeline, &error);
    bool done = pipeline_count(pipeline, counter, histogram);
    sparsehist_counter_free(counter);
    return done;
}

static bool print(struct pipeline *pipeline, const sparsehist_histogram *histogram,
                  const struct text_format *format)
{
    if (!format)
        format = text_format_named(pipeline->output.is_terminal ? "table" : "csv");
    struct listing listing = {pipeline->options, &pipeline->image, histogram};
    return format->print(pipeline->output.stream, &listing) ||
           fail_memory(pipeline->failure, pipeline->input.name);
}

static bool run(const struct options *options, struct failure *failure)
{
    const struct text_format *format;
    if (!choose_format(options, &format, failure) || !check_options(options, failure))
        return false;

    struct pipeline pipeline;
    sparsehist_histogram *histogram = NULL;
    bool done = pipeline_open(&pipeline, options, failure) && pipeline_open_output(&pipeline) &&
                count(&pipeline, &histogram) && print(&pipeline, histogram, format) &&
                pipeline_finish(&pipeline);
    sparsehist_histogram_free(histogram);
    pipeline_close(&pipeline);
    return done;
}

const struct command count_command = {
    .name = "count",
    .audience = FOR_COUNT,
    .summary = "count how often each value occurs",
    .usage = "[OPTION]... FILE",
    .description = "Counts how often each value occurs in a PNG, JPEG or NPY file (- is standard\n"
                   "input). Prints a chart in a terminal, and CSV with every value in a pipe.\n",
    .examples = "  sparsehist count photo.jpg\n"
                "  sparsehist count mask.png --key color --top 10\n"
                "  sparsehist count photo.png --key color --distinct --device cuda\n"
                "  sparsehist count heights.npy --nodata -9999 -o heights.json\n",
    .run = run,
};
