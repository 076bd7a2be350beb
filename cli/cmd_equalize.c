#include <string.h>

#include "command.h"
#include "pipeline.h"
#include "text/number.h"

#define FORMATS "png, jpeg or npy"

/* Leaves `*codec` NULL if the output is to have the input's format. */
static bool choose_codec(const struct options *options, const struct codec **codec,
                         struct failure *failure)
{
    if (!options->output)
        return fail_usage(failure, NULL, "equalize needs -o FILE, or -o - for standard output");
    const char *name = options->format ? options->format : path_extension(options->output);
    *codec = name ? codec_named(name) : NULL;
    if (*codec || !name)
        return true;
    if (options->format)
        return fail_usage(failure, NULL, "--format takes " FORMATS ", not '%s'", name);
    return fail_usage(failure, options->output, "unknown extension; use --format " FORMATS);
}

static bool check_options(const struct options *options, struct failure *failure)
{
    bool mixes_channels =
        options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA;
    if (mixes_channels && options->channel_count)
        return fail_usage(failure, NULL, "--channel needs --color channels or --color linked");
    return true;
}

static bool open_output(struct pipeline *pipeline, const struct codec *codec)
{
    struct failure *failure = pipeline->failure;
    if (pipeline->options->quality && !codec->has_quality)
        return fail_usage(failure, NULL, "--quality is for JPEG, and the output is %s",
                          codec->title);
    struct image result = pipeline_result(pipeline);
    if (!codec->encoder->accepts(&result, pipeline->input.name, failure) ||
        !pipeline_open_output(pipeline))
        return false;
    if (pipeline->output.is_terminal)
        return fail_usage(failure, pipeline->output.name,
                          "an image would garble the terminal; redirect it or use -o FILE");
    return true;
}

static bool create_counter(struct pipeline *pipeline, const sparsehist_curve_options *wanted,
                           sparsehist_counter **counter)
{
    sparsehist_error error;
    switch (sparsehist_counter_new_for_curve(pipeline->context, &pipeline->format, wanted, counter,
                                             &error)) {
    case SPARSEHIST_OK:
        return true;
    case SPARSEHIST_ERROR_UNSUITED:
        return fail_usage(pipeline->failure, pipeline->input.name, "%s%s", error.message,
                          wanted->channel_count ? "" : "; use --color channels or --color linked");
    default:
        return pipeline_fail(pipeline, &error);
    }
}

static bool build_curve(struct pipeline *pipeline, const sparsehist_curve_options *wanted,
                        sparsehist_counter *counter, sparsehist_curve **curve)
{
    sparsehist_histogram *histogram = NULL;
    if (!pipeline_load_and_count(pipeline, counter, &histogram))
        return false;
    sparsehist_error error;
    sparsehist_status status =
        sparsehist_curve_equalize(histogram, &pipeline->format, wanted, curve, &error);
    sparsehist_histogram_free(histogram);
    return status == SPARSEHIST_OK || pipeline_fail(pipeline, &error);
}

/* None of the formats can declare nodata, so the user must be told. */
static void warn_of_new_nodata(const struct pipeline *pipeline, const sparsehist_curve *curve)
{
    const struct options *options = pipeline->options;
    sparsehist_number nodata = sparsehist_curve_nodata(curve);
    bool changes_type = options->depth && options->depth != pipeline->image.type;
    if (options->quiet || !changes_type || nodata.kind == SPARSEHIST_NUMBER_NONE)
        return;
    struct number_text after = number_as_text(nodata, options->depth);
    if (options->nodata.kind == SPARSEHIST_NUMBER_NONE ||
        strcmp(after.text, number_as_text(options->nodata, SPARSEHIST_F64).text) != 0)
        report(pipeline->output.name, "%s stands for nodata and NaN in this file", after.text);
}

static bool equalize(struct pipeline *pipeline, const struct codec *codec)
{
    const struct options *options = pipeline->options;
    sparsehist_curve_options wanted = {
        .size = sizeof wanted,
        .color = options->color,
        .channels = options->channels,
        .channel_count = options->channel_count,
        .output_type = options->depth,
    };
    sparsehist_counter *counter = NULL;
    sparsehist_curve *curve = NULL;
    bool done = create_counter(pipeline, &wanted, &counter) && open_output(pipeline, codec) &&
                build_curve(pipeline, &wanted, counter, &curve) &&
                pipeline_apply(pipeline, curve, codec) && pipeline_finish(pipeline);
    if (done)
        warn_of_new_nodata(pipeline, curve);
    sparsehist_curve_free(curve);
    sparsehist_counter_free(counter);
    return done;
}

static bool run(const struct options *options, struct failure *failure)
{
    const struct codec *codec = NULL;
    if (!choose_codec(options, &codec, failure) || !check_options(options, failure))
        return false;

    struct pipeline pipeline;
    bool done = pipeline_open(&pipeline, options, failure) &&
                equalize(&pipeline, codec ? codec : pipeline.reader.codec);
    pipeline_close(&pipeline);
    return done;
}

const struct command equalize_command = {
    .name = "equalize",
    .audience = FOR_EQUALIZE,
    .summary = "spread an image's values over the whole range",
    .usage = "[OPTION]... FILE -o OUTPUT",
    .description =
        "Equalizes a PNG, JPEG or NPY file (- is standard input) by its exact histogram.\n"
        "The bit depth is kept, and so are alpha, nodata and NaN.\n",
    .examples = "  sparsehist equalize scan.png -o out.png\n"
                "  sparsehist equalize photo.jpg -o out.jpg --color luma --quality 90\n"
                "  sparsehist equalize heights.npy -o map.png --nodata -9999 --depth u8\n"
                "  sparsehist equalize scan.png -o out.png --device cuda\n",
    .run = run,
};
