#include "command.h"
#include "listing_command.h"
#include "saved.h"
#include "sum.h"

static bool add_file(struct histogram_sum *sum, const struct options *options, size_t index,
                     struct failure *failure)
{
    const char *path = options->inputs[index];
    sparsehist_histogram *histogram;
    struct stat identity;
    if (!saved_load(path, options->type, &histogram, &identity, failure))
        return false;
    sparsehist_error error;
    if (sum_add(sum, histogram, &error) != SPARSEHIST_OK)
        return fail(failure, input_name(path), "does not add to %s%s: %s",
                    input_name(options->inputs[0]), index > 1 ? " and the others" : "",
                    error.message);
    return output_spares(options->output, &identity, "input", options->force, failure);
}

static bool merge(struct output *output, const struct text_format *format,
                  const struct options *options, struct failure *failure)
{
    struct histogram_sum sum = {0};
    bool is_done = true;
    for (size_t i = 0; is_done && i < options->input_count; i++)
        is_done = add_file(&sum, options, i, failure);
    sparsehist_histogram *total = NULL;
    sparsehist_error error;
    is_done = is_done && (sum_take(&sum, &total, &error) == SPARSEHIST_OK ||
                          fail_library(failure, output->name, &error));
    if (is_done) {
        struct listing listing = {options, total, .summary = saved_summarize(total)};
        is_done = print_listing(output, format, &listing, output->name);
    }
    sparsehist_histogram_free(total);
    sum_free(&sum);
    return is_done;
}

static bool run(const struct options *options, struct failure *failure)
{
    const struct text_format *format;
    if (!choose_histogram_format(options, &format, failure))
        return false;
    struct output output;
    bool is_done =
        output_open(&output, options->output ? options->output : "-", failure) &&
        merge(&output, format_for_output(histogram_formats, format, &output), options, failure) &&
        output_commit(&output, options->sync);
    output_close(&output);
    return is_done;
}

const struct command merge_command = {
    .name = "merge",
    .audience = FOR_MERGE,
    .most_files = SIZE_MAX,
    .summary = "add up saved histograms",
    .usage = "[OPTION]... HISTOGRAM...",
    .description =
        "Adds up histograms that count saved as JSON, CSV or TSV (- is standard input).\n",
    .examples = "  sparsehist merge a.csv b.csv -o both.csv\n"
                "  sparsehist merge a.json b.json -o both.svg\n",
    .run = run,
};
