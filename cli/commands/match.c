#include <math.h>

#include "command.h"
#include "image_command.h"

/* Another type than the reference's takes its whole range, not the part that it uses. */
static const char *warning_for(const struct operation *operation, const sparsehist_view *page,
                               const sparsehist_transform_info *info)
{
    const sparsehist_histogram *reference = operation->options.reference;
    const sparsehist_view *format = sparsehist_histogram_format(reference);
    bool is_guessed = sparsehist_histogram_is_guessed(reference);
    sparsehist_type own = is_guessed ? page->type : format->type;
    sparsehist_type output = info->output_type;
    if (own == output || type_is_float(output))
        return NULL;
    struct extremes values = NO_EXTREMES;
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(reference); i++)
        extremes_include(&values, sparsehist_histogram_series(reference, i));
    if (type_is_float(own))
        return values.low < 0 || values.high > 1
                   ? "--depth takes floats to span 0 to 1, and clamps the reference's other "
                     "values; leave it out, or stretch the reference first"
                   : NULL;
    long double whole =
        format->white ? format->white : ldexpl(1, 8 * (int)sparsehist_type_size(own));
    long double levels =
        ldexpl(values.high - values.low, 8 * (int)sparsehist_type_size(output)) / whole;
    return levels > 0 && levels < 1
               ? "--depth rescales the reference's whole type, which leaves its values less than a "
                 "level apart; leave it out, or stretch the reference first"
               : NULL;
}

static bool check_options(const struct options *options, struct failure *failure)
{
    if (!options->to)
        return fail_usage(failure, NULL, "match needs --to FILE, the image or histogram to match");
    if (options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA)
        return fail_usage(failure, NULL, "match takes --color channels, linked or tone");
    return true;
}

/* What chooses a part of the input does not apply to its reference. */
static struct options options_for_reference(const struct options *options)
{
    struct options own = options_for_compat(options);
    own.input = options->to;
    own.mask = own.channels = own.pages = NULL;
    own.scope = SCOPE_FILE;
    own.key =
        options->color == SPARSEHIST_COLOR_TONE ? SPARSEHIST_KEY_LUMA : SPARSEHIST_KEY_CHANNELS;
    own.is_reference = own.takes_saved = true;
    return own;
}

/* NULL after a failure. */
static sparsehist_histogram *count_reference(struct batch *batch, struct image *image)
{
    const struct options options = options_for_reference(batch->options);
    sparsehist_histogram *histogram = NULL;
    struct pipeline pipeline;
    bool is_open = pipeline_open(&pipeline, &batch->worker, &options, batch->failure);
    pipeline.divides_alpha = true;
    if (is_open && count_whole(&pipeline))
        hand_over_histogram(&pipeline, &histogram, image);
    pipeline_close(&pipeline);
    return histogram;
}

static bool run(const struct options *options, struct failure *failure)
{
    if (!check_options(options, failure))
        return false;
    struct batch batch;
    struct operation operation = {.options = {.operation = SPARSEHIST_OPERATION_MATCH,
                                              .flags = SPARSEHIST_TRANSFORM_KEEP_DEPTH},
                                  .warning_for = warning_for};
    sparsehist_histogram *reference = NULL;
    if (open_image_batch(&batch, "match", options, failure))
        operation.options.reference = reference = count_reference(&batch, &operation.reference);
    if (reference)
        run_image_batch(operation, &batch);
    sparsehist_histogram_free(reference);
    return batch_close(&batch);
}

const struct command match_command = {
    .name = "match",
    .id = FOR_MATCH,
    .summary = "give an image the histogram of another",
    .usage = "[OPTION]... FILE... --to REFERENCE -o OUTPUT",
    .description = "Gives an image (- is standard input) the histogram of a reference, channel by\n"
                   "channel. A grey reference serves every channel. The output has its type.\n",
    .examples = "  sparsehist match photo.jpg --to scan.png -o out.png\n"
                "  sparsehist match photo.jpg --to a.json -o out.png\n"
                "  sparsehist match stack.tif --to heights.tif -o out.tif --scope page\n",
    .run = run,
};
