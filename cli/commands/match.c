#include <math.h>

#include "command.h"
#include "extremes.h"
#include "image_command.h"
#include "pipeline/pipeline.h"

struct reference {
    sparsehist_histogram *histogram;
    struct image image; /* of type 0 if the histogram was saved */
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
    const struct image *reference = &((const struct reference *)parameters)->image;

    if (reference->type && image_color_channels(reference) > 1 &&
        (image->model == MODEL_LAB) != (reference->model == MODEL_LAB))
        return "only one of the image and the reference is Lab";
    return NULL;
}

/* Another type than the reference's takes its whole range, not the part that it uses. */
static const char *caveat_of(struct curve_request request, const sparsehist_curve *curve)
{
    const sparsehist_histogram *reference =
        ((const struct reference *)request.parameters)->histogram;
    const sparsehist_view *format = sparsehist_histogram_format(reference);
    bool is_guessed = sparsehist_histogram_is_guessed(reference);
    sparsehist_type own = is_guessed ? request.format->type : format->type;
    sparsehist_type output = sparsehist_curve_type(curve);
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
    return true;
}

/* What chooses a part of the input does not apply to its reference. */
static struct options options_for_reference(const struct options *options)
{
    struct options own = options_for_compat(options);
    own.input = options->to;
    own.mask = own.channels = own.pages = NULL;
    own.scope = SCOPE_FILE;
    own.is_reference = own.takes_saved = true;
    return own;
}

static bool count_reference(struct reference *reference, struct batch *batch)
{
    const struct options options = options_for_reference(batch->options);
    struct pipeline pipeline;
    bool is_open = pipeline_open(&pipeline, &batch->worker, &options, batch->failure);
    pipeline.divides_alpha = true;
    if (is_open && count_whole(&pipeline))
        hand_over_histogram(&pipeline, &reference->histogram, &reference->image);
    pipeline_close(&pipeline);
    return reference->histogram != NULL;
}

static bool run(const struct options *options, struct failure *failure)
{
    if (!check_options(options, failure))
        return false;
    struct batch batch;
    struct reference reference = {0};
    if (open_image_batch(&batch, "match", options, failure) &&
        count_reference(&reference, &batch)) {
        struct image_command command = {"match",
                                        SPARSEHIST_OPERATION_MATCH,
                                        draw,
                                        &reference,
                                        .skimage_type = skimage_type,
                                        .objection_to = objection_to,
                                        .caveat_of = caveat_of};
        if (!options->compat && !sparsehist_histogram_is_guessed(reference.histogram))
            command.output_type = sparsehist_histogram_type(reference.histogram);
        run_image_batch(&command, &batch);
    }
    sparsehist_histogram_free(reference.histogram);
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
