#include "command.h"
#include "counting.h"
#include "image_command.h"

struct reference {
    const sparsehist_histogram *histogram;
    const struct image *image; /* NULL if the histogram was saved */
};

static sparsehist_status draw(struct curve_request request, sparsehist_curve **curve,
                              sparsehist_error *error)
{
    const struct reference *reference = request.parameters;
    return sparsehist_curve_match(request.histogram, request.format, reference->histogram,
                                  request.options, curve, error);
}

static const char *objection_to(const struct image *image, const void *parameters)
{
    const struct image *reference = ((const struct reference *)parameters)->image;
    if (reference && image->is_inverted != reference->is_inverted)
        return "only one of the image and the reference stores white as its lowest value";
    if (reference && image_color_channels(reference) > 1 &&
        (image->model == MODEL_LAB) != (reference->model == MODEL_LAB))
        return "only one of the image and the reference is Lab";
    return NULL;
}

static sparsehist_type skimage_type(const struct image *image)
{
    if (image->type == SPARSEHIST_F16 || image->type == SPARSEHIST_F32)
        return SPARSEHIST_F32;
    return image->channels > 1 ? image->type : SPARSEHIST_F64;
}

static bool check_options(const struct options *options, struct failure *failure)
{
    if (!options->to)
        return fail_usage(failure, NULL, "match needs --to FILE, the image or histogram to match");
    if (options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA)
        return fail_usage(failure, NULL, "match takes --color channels or --color linked");
    return check_image_options("match", options, failure);
}

/* What chooses a part of the input does not apply to its reference. */
static struct options options_for_reference(const struct options *options)
{
    struct options own = options_as_peer(options);
    own.input = options->to;
    own.mask = own.channels = own.pages = NULL;
    own.scope = SCOPE_FILE;
    own.is_reference = own.takes_saved = true;
    return own;
}

static bool match(const struct options *options, struct pipeline *pipeline, struct failure *failure)
{
    if (!output_spares(options->output, &pipeline->source.input.identity, "reference",
                       options->force, failure))
        return false;
    pipeline->divides_alpha = true;
    struct reference reference = {.histogram = count_whole(pipeline)};
    if (!reference.histogram)
        return false;
    reference.image = pipeline->source.saved ? NULL : &pipeline_group(pipeline, 0)->image;
    struct options own = *options;
    if (!own.depth && !own.like && !sparsehist_histogram_is_guessed(reference.histogram))
        own.depth = sparsehist_histogram_type(reference.histogram);
    struct image_command command = {
        "match",    SPARSEHIST_COLOR_CHANNELS,    draw,
        &reference, .skimage_type = skimage_type, .objection_to = objection_to};
    return run_image_command(&command, &own, failure);
}

static bool run(const struct options *options, struct failure *failure)
{
    if (!check_options(options, failure))
        return false;
    const struct options reference_options = options_for_reference(options);
    struct pipeline reference;
    bool is_done = pipeline_open(&reference, &reference_options, failure) &&
                   match(options, &reference, failure);
    pipeline_close(&reference);
    return is_done;
}

const struct command match_command = {
    .name = "match",
    .audience = FOR_MATCH,
    .most_files = 1,
    .summary = "give an image the histogram of another",
    .usage = "[OPTION]... FILE --to REFERENCE -o OUTPUT",
    .description = "Gives an image (- is standard input) the histogram of a reference, channel by\n"
                   "channel. A gray reference serves every channel. The output has its type.\n",
    .examples = "  sparsehist match photo.jpg --to scan.png -o out.png\n"
                "  sparsehist match photo.jpg --to a.json -o out.png\n"
                "  sparsehist match stack.tif --to heights.tif -o out.tif --scope page\n",
    .run = run,
};
