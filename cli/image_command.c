#include "image_command.h"

#include "render.h"

bool check_image_options(const char *name, const struct options *options, struct failure *failure)
{
    if (!options->output)
        return fail_usage(failure, NULL, "%s needs -o FILE, or -o - for standard output", name);
    bool mixes_channels =
        options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA;
    if (mixes_channels && options->channels)
        return fail_usage(failure, NULL, "--channel needs --color channels or --color linked");
    return true;
}

static sparsehist_curve_options curve_options(const struct image_command *command,
                                              const struct pipeline *pipeline,
                                              const struct image *image)
{
    static const uint32_t lightness = 0;
    const struct options *options = pipeline->options;
    bool keeps_chroma = image->model == MODEL_LAB && !options->color && !options->channels;
    bool is_whole_rgb = image->model == MODEL_PLAIN && image_color_channels(image) == 3 &&
                        (!options->channels || pipeline->channels.size == 3 * sizeof(uint32_t));
    return (sparsehist_curve_options){
        .size = sizeof(sparsehist_curve_options),
        .color = options->color || !is_whole_rgb ? options->color : command->rgb_color,
        .channels = keeps_chroma ? &lightness : (const uint32_t *)pipeline->channels.data,
        .channel_count = keeps_chroma ? 1 : pipeline->channels.size / sizeof(uint32_t),
        .output_type = options->depth,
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

static bool build_curve(const struct image_command *command, struct pipeline *pipeline,
                        struct group *group)
{
    sparsehist_curve_options wanted = curve_options(command, pipeline, &group->image);
    sparsehist_view format = source_format(&pipeline->source, &group->image);
    sparsehist_error error;
    sparsehist_status status = command->draw(
        (struct curve_request){group->histogram, &format, &wanted, command->parameters},
        &group->curve, &error);
    sparsehist_histogram_free(group->histogram);
    group->histogram = NULL;
    stopwatch_lap(&pipeline->stopwatch, STAGE_CURVE);
    return status == SPARSEHIST_OK || pipeline_fail(pipeline, &error);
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
                      struct writer *writer)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < pipeline_group_count(pipeline); i++) {
        struct group *group = pipeline_group(pipeline, i);
        is_done = create_counter(command, pipeline, &group->image, &group->counter);
    }
    is_done = is_done && pipeline_count(pipeline);
    for (size_t i = 0; is_done && command->draw && i < pipeline_group_count(pipeline); i++)
        is_done = build_curve(command, pipeline, pipeline_group(pipeline, i));
    struct strips strips = {.pipeline = pipeline, .is_second_pass = true};
    FOR_PAGES (page, &pipeline->source, pipeline->first_page, is_done ? pipeline->end_page : 0)
        is_done = (!command->draw_page || build_page_curve(command, strips, page)) &&
                  render_page(&strips, writer, page);
    return is_done;
}

bool run_image_command(const struct image_command *command, const struct options *options,
                       struct failure *failure)
{
    const struct codec *codec = NULL;
    if (!check_image_options(command->name, options, failure) ||
        !render_choose_codec(options, &codec, failure))
        return false;

    struct pipeline pipeline;
    struct writer writer = {0};
    bool is_done = pipeline_open(&pipeline, options, failure) &&
                   options_suit_all_pages(command, &pipeline) &&
                   render_open(&pipeline, codec ? codec : pipeline.source.reader.codec, &writer);
    while (is_done && pipeline_next_round(&pipeline))
        is_done = run_round(command, &pipeline, &writer);
    is_done = is_done && failure->status == STATUS_DONE && writer_finish(&writer) &&
              pipeline_finish(&pipeline);
    writer_close(&writer);
    pipeline_close(&pipeline);
    return is_done;
}
