#include "image_command.h"

#include <string.h>

#include "render.h"

bool check_image_options(const char *name, const struct options *options, struct failure *failure)
{
    if (!options->output)
        return fail_usage(failure, NULL, "%s needs -o FILE, or -o - for standard output", name);
    bool mixes_channels =
        options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA;
    if (mixes_channels && options->channels)
        return fail_usage(failure, NULL, "--channel needs --color channels or --color linked");
    const char *unlike = options->color         ? "--color"
                         : options->nodata.kind ? "--nodata"
                         : options->mask        ? "--mask"
                         : options->histogram   ? "--histogram"
                                                : NULL;
    if (options->like && unlike)
        return fail_usage(failure, NULL, "--like follows the library's own rule, which has no %s",
                          unlike);
    if (options->histogram && options->mask)
        return fail_usage(failure, NULL, "--histogram leaves nothing to count under --mask");
    return true;
}

static sparsehist_curve_options curve_options(const struct image_command *command,
                                              const struct pipeline *pipeline,
                                              const struct image *image)
{
    static const uint32_t lightness = 0;
    const struct options *options = pipeline->options;
    bool keeps_chroma =
        image->model == MODEL_LAB && !options->color && !options->channels && !options->like;
    bool is_whole_rgb = image->model == MODEL_PLAIN && image_color_channels(image) == 3 &&
                        (!options->channels || pipeline->channels.size == 3 * sizeof(uint32_t));
    bool has_default = is_whole_rgb && !options->color && !options->like && !options->histogram;
    return (sparsehist_curve_options){
        .size = sizeof(sparsehist_curve_options),
        .color = has_default ? command->rgb_color : options->color,
        .channels = keeps_chroma ? &lightness : (const uint32_t *)pipeline->channels.data,
        .channel_count = keeps_chroma ? 1 : pipeline->channels.size / sizeof(uint32_t),
        .output_type = options->depth,
        .like = options->like,
    };
}

static bool create_counter(const struct image_command *command, struct pipeline *pipeline,
                           const struct image *image, sparsehist_counter **counter)
{
    sparsehist_curve_options wanted = curve_options(command, pipeline, image);
    sparsehist_view format = source_format(&pipeline->source, image);
    sparsehist_error error;
    switch (
        sparsehist_counter_new_for_curve(pipeline->context, &format, &wanted, counter, &error)) {
    case SPARSEHIST_OK:
        return true;
    case SPARSEHIST_ERROR_UNSUITED:
        return fail_usage(pipeline->failure, pipeline->source.input.name, "%s%s", error.message,
                          wanted.channel_count ? "" : "; use --color channels or --color linked");
    default:
        return pipeline_fail(pipeline, &error);
    }
}

/* Wrong usage must show before anything is written. */
static bool options_suit_all_pages(const struct image_command *command, struct pipeline *pipeline)
{
    struct image previous = {0};
    FOR_PAGES (page, &pipeline->source, 0, pipeline->source.end) {
        struct image image = source_image(&pipeline->source, page);
        const char *objection =
            command->objection_to ? command->objection_to(&image, command->parameters) : NULL;
        if (objection)
            return reader_fail(&pipeline->source.reader, "%s", objection);
        sparsehist_counter *counter = NULL;
        if (!images_are_alike(&image, &previous) &&
            !create_counter(command, pipeline, &image, &counter))
            return false;
        sparsehist_counter_free(counter);
        previous = image;
    }
    return true;
}

/* An integer output reserves a value for NaN only if there is any, which takes a look. */
static bool must_count(const struct pipeline *pipeline)
{
    const struct options *options = pipeline->options;
    bool may_lose_nan = false;
    FOR_PAGES (page, &pipeline->source, 0, options->depth ? pipeline->source.end : 0)
        may_lose_nan |= type_is_float(source_image(&pipeline->source, page).type) &&
                        !type_is_float(options->depth);
    return !pipeline->given || may_lose_nan;
}

static bool has_nan(const sparsehist_histogram *histogram)
{
    bool found = false;
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(histogram); i++)
        found |= sparsehist_histogram_series(histogram, i)->has_nan != 0;
    return found;
}

static bool fail_to_draw(struct pipeline *pipeline, const sparsehist_error *error)
{
    const char *key = strstr(error->message, "of the key ");
    if (!pipeline->options->histogram || error->status != SPARSEHIST_ERROR_MISMATCH)
        return pipeline_fail(pipeline, error);
    key = key ? key + strlen("of the key ") : "";
    return fail(pipeline->failure, pipeline->source.input.name, "with --histogram %s: %s%s%.*s",
                pipeline->options->histogram, error->message, *key ? "; count with --key " : "",
                (int)strcspn(key, ", "), key);
}

static bool build_curve(const struct image_command *command, struct pipeline *pipeline,
                        struct group *group)
{
    sparsehist_curve_options wanted = curve_options(command, pipeline, &group->image);
    sparsehist_view format = source_format(&pipeline->source, &group->image);
    format.flags |= has_nan(group->histogram) ? SPARSEHIST_VIEW_HAS_NAN : 0;
    const sparsehist_histogram *histogram = pipeline->given ? pipeline->given : group->histogram;
    sparsehist_error error;
    sparsehist_status status =
        command->draw((struct curve_request){histogram, &format, &wanted, command->parameters},
                      &group->curve, &error);
    sparsehist_histogram_free(group->histogram);
    group->histogram = NULL;
    stopwatch_lap(&pipeline->stopwatch, STAGE_CURVE);
    return status == SPARSEHIST_OK || fail_to_draw(pipeline, &error);
}

/* Takes a copy of the strips, so that the original still stands before the page. */
static bool build_page_curve(const struct image_command *command, struct strips strips,
                             uint64_t page)
{
    struct pipeline *pipeline = strips.pipeline;
    struct image image = source_image(&pipeline->source, page);
    struct group *group = pipeline_group_of(pipeline, &image);
    sparsehist_curve_options wanted = curve_options(command, pipeline, &image);
    sparsehist_view format = source_format(&pipeline->source, &image);
    format.width = image.width;
    format.height = image.height;
    sparsehist_curve_free(group->curve);
    group->curve = NULL;
    return command->draw_page(
        (struct curve_request){group->histogram, &format, &wanted, command->parameters}, &strips,
        page, &group->curve);
}

static bool run_round(const struct image_command *command, struct pipeline *pipeline,
                      struct writer *writer, bool counts)
{
    bool is_done = true;
    for (size_t i = 0; is_done && counts && i < pipeline_group_count(pipeline); i++) {
        struct group *group = pipeline_group(pipeline, i);
        is_done = create_counter(command, pipeline, &group->image, &group->counter);
    }
    is_done = is_done && (!pipeline->is_read_twice || pipeline_count(pipeline));
    for (size_t i = 0; is_done && command->draw && i < pipeline_group_count(pipeline); i++)
        is_done = build_curve(command, pipeline, pipeline_group(pipeline, i));
    struct strips strips = {.pipeline = pipeline, .is_second_pass = true};
    FOR_PAGES (page, &pipeline->source, pipeline->first_page, is_done ? pipeline->end_page : 0)
        is_done = (!command->draw_page || build_page_curve(command, strips, page)) &&
                  render_page(&strips, writer, page);
    return is_done;
}

static bool process(const struct image_command *command, const struct codec *codec,
                    struct pipeline *pipeline)
{
    struct writer writer = {0};
    bool counts = must_count(pipeline);
    pipeline->is_read_twice =
        counts ||
        (pipeline->source.reader.codec->decoder->has_late_metadata && !pipeline->options->strip);
    bool is_done = options_suit_all_pages(command, pipeline) &&
                   render_open(pipeline, codec ? codec : pipeline->source.reader.codec, &writer);
    while (is_done && pipeline_next_round(pipeline))
        is_done = run_round(command, pipeline, &writer, counts);
    is_done = is_done && pipeline->failure->status == STATUS_DONE && writer_finish(&writer) &&
              pipeline_finish(pipeline);
    writer_close(&writer);
    return is_done;
}

static bool load_given(const struct options *options, sparsehist_histogram **given,
                       struct failure *failure)
{
    struct stat identity;
    return !options->histogram ||
           (saved_load(options->histogram, 0, given, &identity, failure) &&
            output_spares(options->output, &identity, "histogram", options->force, failure));
}

struct options options_as_peer(const struct options *options)
{
    struct options own = *options;
    own.overrides_nodata |= options->like != SPARSEHIST_LIKE_NONE;
    own.counts_transparent |= options->like != SPARSEHIST_LIKE_NONE;
    return own;
}

bool run_image_command(const struct image_command *command, const struct options *options,
                       struct failure *failure)
{
    const struct codec *codec = NULL;
    sparsehist_histogram *given = NULL;
    struct options own = options_as_peer(options);
    struct pipeline pipeline = {0};
    bool is_done = check_image_options(command->name, options, failure) &&
                   render_choose_codec(options, &codec, failure) &&
                   load_given(options, &given, failure) && pipeline_open(&pipeline, &own, failure);
    if (is_done && own.like == SPARSEHIST_LIKE_SKIMAGE && !own.depth) {
        struct image first = source_image(&pipeline.source, source_seek_page(&pipeline.source, 0));
        own.depth = command->skimage_type(&first);
    }
    pipeline.given = given;
    is_done = is_done && process(command, codec, &pipeline);
    pipeline_close(&pipeline);
    sparsehist_histogram_free(given);
    return is_done;
}
