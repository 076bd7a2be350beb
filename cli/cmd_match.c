#include <string.h>

#include "command.h"
#include "image_command.h"
#include "output.h"
#include "strips.h"

static sparsehist_status draw(struct curve_request request, sparsehist_curve **curve,
                              sparsehist_error *error)
{
    const struct group *reference = request.parameters;
    return sparsehist_curve_match(request.histogram, request.format, reference->histogram,
                                  request.options, curve, error);
}

static const char *objection_to(const struct image *image, const void *parameters)
{
    const struct image *reference = &((const struct group *)parameters)->image;
    if (image->is_inverted != reference->is_inverted)
        return "only one of the image and the reference stores white as its lowest value";
    bool is_grey = image_color_channels(reference) == 1;
    if (!is_grey && (image->model == MODEL_LAB) != (reference->model == MODEL_LAB))
        return "only one of the image and the reference is Lab";
    return NULL;
}

/* All pages of the reference count together. */
static bool count_reference(struct pipeline *pipeline)
{
    pipeline->divides_alpha = true;
    if (!strips_plan(pipeline, 0) || !pipeline_next_round(pipeline))
        return false;
    if (pipeline_group_count(pipeline) > 1)
        return reader_fail(&pipeline->source.reader, "the reference has pages of several kinds");
    struct group *group = pipeline_group(pipeline, 0);
    sparsehist_view format = source_format(&pipeline->source, &group->image);
    sparsehist_error error;
    return (sparsehist_counter_new(pipeline->context, &format, NULL, &group->counter, &error) ==
                SPARSEHIST_OK ||
            pipeline_fail(pipeline, &error)) &&
           pipeline_count(pipeline);
}

static bool check_options(const struct options *options, struct failure *failure)
{
    if (!options->to)
        return fail_usage(failure, NULL, "match needs --to FILE, the image to match");
    if (options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA)
        return fail_usage(failure, NULL, "match takes --color channels or --color linked");
    if (strcmp(options->to, "-") == 0 &&
        (strcmp(options->input, "-") == 0 || (options->mask && strcmp(options->mask, "-") == 0)))
        return fail_usage(failure, NULL, "only one file can be standard input");
    return check_image_options("match", options, failure);
}

/* What chooses a part of the input does not apply to its reference. */
static struct options options_for_reference(const struct options *options)
{
    struct options own = *options;
    own.input = options->to;
    own.mask = own.channels = own.pages = NULL;
    own.scope = SCOPE_FILE;
    own.is_reference = true;
    return own;
}

static bool match(const struct options *options, const struct pipeline *reference,
                  struct failure *failure)
{
    if (!options->force && output_would_replace(options->output, &reference->source.input.identity))
        return fail(failure, output_name(options->output),
                    "this is the reference; use --force to replace it");
    const struct group *group = pipeline_group(reference, 0);
    struct options own = *options;
    own.depth = options->depth ? options->depth : group->image.type;
    struct image_command command = {"match", SPARSEHIST_COLOR_CHANNELS, draw, group,
                                    .objection_to = objection_to};
    return run_image_command(&command, &own, failure);
}

static bool run(const struct options *options, struct failure *failure)
{
    if (!check_options(options, failure))
        return false;
    const struct options reference_options = options_for_reference(options);
    struct pipeline reference;
    bool is_done = pipeline_open(&reference, &reference_options, failure) &&
                   count_reference(&reference) && match(options, &reference, failure);
    pipeline_close(&reference);
    return is_done;
}

const struct command match_command = {
    .name = "match",
    .audience = FOR_MATCH,
    .summary = "give an image the histogram of another",
    .usage = "[OPTION]... FILE --to REFERENCE -o OUTPUT",
    .description = "Gives an image (- is standard input) the histogram of a reference, channel by\n"
                   "channel. A gray reference serves every channel. The output has its type.\n",
    .examples = "  sparsehist match photo.jpg --to scan.png -o out.png\n"
                "  sparsehist match stack.tif --to heights.tif -o out.tif --scope page\n",
    .run = run,
};
