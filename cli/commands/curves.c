#include "curves.h"

#include <string.h>

#include "base/labels.h"

static sparsehist_curve_options curve_options(const struct pipeline *pipeline,
                                              const struct image *image)
{
    static const uint32_t lightness = 0;
    const struct options *options = pipeline->options;
    bool keeps_chroma =
        image->model == MODEL_LAB && !options->color && !options->channels && !options->compat;
    return (sparsehist_curve_options){
        .size = sizeof(sparsehist_curve_options),
        .color = options->color,
        .channels = keeps_chroma ? &lightness : (const uint32_t *)pipeline->channels.data,
        .channel_count = keeps_chroma ? 1 : pipeline->channels.size / sizeof(uint32_t),
        .output_type = options->depth,
        .like = options->compat,
    };
}

static bool create_counter(const struct image_command *command, struct pipeline *pipeline,
                           const struct image *image, sparsehist_counter **counter)
{
    sparsehist_curve_options wanted = curve_options(pipeline, image);
    sparsehist_view format = source_format(&pipeline->source, image);
    sparsehist_error error;
    switch (sparsehist_counter_new_for_curve(pipeline->worker->context, &format, command->operation,
                                             &wanted, counter, &error)) {
    case SPARSEHIST_OK:
        return true;
    case SPARSEHIST_ERROR_UNSUITED:
        return fail_usage(pipeline->failure, pipeline->source.input.name, "%s%s", error.message,
                          wanted.channel_count ? "" : "; use --color channels or --color linked");
    default:
        return pipeline_fail(pipeline, &error);
    }
}

bool options_suit_all_pages(const struct image_command *command, struct pipeline *pipeline)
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

bool create_counters(const struct image_command *command, struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline_group_count(pipeline); i++) {
        struct group *group = pipeline_group(pipeline, i);
        if (!create_counter(command, pipeline, &group->image, &group->counter))
            return false;
    }
    return true;
}

static bool has_nan(const sparsehist_histogram *histogram)
{
    bool found = false;
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(histogram); i++)
        found |= sparsehist_histogram_series(histogram, i)->has_nan != 0;
    return found;
}

/* The key to count by, if the histogram's is not the one that the colour mode needs. */
static const char *better_key(const sparsehist_histogram *histogram, sparsehist_color color,
                              const struct image *image)
{
    sparsehist_key key = sparsehist_histogram_key(histogram);
    if (color == SPARSEHIST_COLOR_VALUE || color == SPARSEHIST_COLOR_LUMA)
        return strcmp(key_name(key), color_name(color)) != 0 ? color_name(color) : NULL;
    bool lacks_channels =
        sparsehist_histogram_series_count(histogram) < image_color_channels(image);
    bool is_open = !color && (key == SPARSEHIST_KEY_VALUE || key == SPARSEHIST_KEY_LUMA);
    return key == SPARSEHIST_KEY_COLOR || (lacks_channels && !is_open) ? "channels" : NULL;
}

static bool fail_to_draw(struct pipeline *pipeline, const sparsehist_histogram *histogram,
                         const struct image *image, const sparsehist_error *error)
{
    const struct options *options = pipeline->options;
    if (!options->histogram || error->status != SPARSEHIST_ERROR_MISMATCH)
        return pipeline_fail(pipeline, error);
    const char *key = better_key(histogram, options->color, image);
    const char *name = pipeline->source.input.name;
    if (!key)
        return fail(pipeline->failure, name, "with --histogram %s: %s", options->histogram,
                    error->message);
    bool is_of_some_channels = strcmp(key, "channels") == 0 &&
                               !sparsehist_histogram_is_guessed(histogram) &&
                               sparsehist_histogram_key(histogram) == SPARSEHIST_KEY_CHANNELS;
    return fail_usage(pipeline->failure, name, "with --histogram %s: %s; count with --key %s%s",
                      options->histogram, error->message, key,
                      is_of_some_channels ? " and no --channel, or give the same one here" : "");
}

static bool draw(const struct image_command *command, struct pipeline *pipeline,
                 const sparsehist_histogram *histogram, struct group *group)
{
    sparsehist_curve_options wanted = curve_options(pipeline, &group->image);
    sparsehist_view format = source_format(&pipeline->source, &group->image);
    format.flags |= has_nan(group->histogram) ? SPARSEHIST_VIEW_HAS_NAN : 0;
    sparsehist_error error;
    struct curve_request request = {histogram, &format, &wanted, command->parameters};
    if (command->draw(request, &group->curve, &error) != SPARSEHIST_OK)
        return fail_to_draw(pipeline, histogram, &group->image, &error);
    const char *caveat = command->caveat_of ? command->caveat_of(request, group->curve) : NULL;
    if (caveat)
        add_warning(pipeline->failure, pipeline->source.input.name, "%s", caveat);
    return true;
}

static bool draw_shared(const struct image_command *command, struct pipeline *pipeline,
                        struct given *given, struct group *group)
{
    size_t index = 0;
    while (index < given->curve_count &&
           !(images_are_alike(&given->curves[index].image, &group->image) &&
             given->curves[index].has_nan == has_nan(group->histogram)))
        index++;
    if (index == given->curve_count && !draw(command, pipeline, given->histogram, group))
        return false;
    if (index == given->curve_count && index < MAX_SHARED_CURVES)
        given->curves[given->curve_count++] =
            (struct shared_curve){group->image, has_nan(group->histogram), group->curve};
    group->shares_curve = index < MAX_SHARED_CURVES;
    if (group->shares_curve)
        group->curve = given->curves[index].curve;
    return true;
}

bool draw_group_curve(const struct image_command *command, struct pipeline *pipeline,
                      struct given *given, struct group *group)
{
    bool is_drawn;
    if (given->histogram) {
        pthread_mutex_lock(&given->lock);
        is_drawn = draw_shared(command, pipeline, given, group);
        pthread_mutex_unlock(&given->lock);
    } else {
        is_drawn = draw(command, pipeline, group->histogram, group);
    }
    sparsehist_histogram_free(group->histogram);
    group->histogram = NULL;
    stopwatch_lap(&pipeline->stopwatch, STAGE_CURVE);
    return is_drawn;
}

void given_free(struct given *given)
{
    while (given->curve_count > 0)
        sparsehist_curve_free(given->curves[--given->curve_count].curve);
    sparsehist_histogram_free(given->histogram);
}

bool draw_page_curve(const struct image_command *command, struct blocks blocks,
                     const struct given *given, uint64_t page)
{
    struct pipeline *pipeline = blocks.pipeline;
    struct image image = source_image(&pipeline->source, page);
    struct group *group = pipeline_group_of(pipeline, &image);
    sparsehist_curve_options wanted = curve_options(pipeline, &image);
    sparsehist_view format = source_format(&pipeline->source, &image);
    format.width = image.width;
    format.height = image.height;
    sparsehist_curve_free(group->curve);
    group->curve = NULL;
    const sparsehist_histogram *histogram = given->histogram ? given->histogram : group->histogram;
    return command->draw_page(
        (struct curve_request){histogram, &format, &wanted, command->parameters}, &blocks, page,
        &group->curve);
}
