#include "pipeline.h"

#include <stdlib.h>

#include "buffer.h"
#include "device.h"
#include "parse.h"
#include "strips.h"

bool pipeline_fail(struct pipeline *pipeline, const sparsehist_error *error)
{
    return fail_library(pipeline->failure, pipeline->source.input.name, error);
}

static bool list_channels(struct pipeline *pipeline)
{
    const char *list = pipeline->options->channels;
    for (uint32_t channel = 0; list && channel <= list_highest(list); channel++) {
        if (list_contains(list, channel))
            bytes_add(&pipeline->channels, &channel, sizeof channel);
    }
    return !pipeline->channels.failed || reader_fail_memory(&pipeline->source.reader);
}

bool pipeline_open(struct pipeline *pipeline, const struct options *options,
                   struct failure *failure)
{
    *pipeline = (struct pipeline){.options = options, .failure = failure};
    pipeline->memory_limit =
        least(options->max_memory ? options->max_memory : memory_available(), PTRDIFF_MAX);
    stopwatch_start(&pipeline->stopwatch);
    if (!device_open(options, &pipeline->context, failure))
        return false;
    stopwatch_lap(&pipeline->stopwatch, STAGE_START);
    return source_open(&pipeline->source, options, failure) && list_channels(pipeline) &&
           (!options->mask || pipeline->source.saved ||
            mask_open(&pipeline->mask, &pipeline->source, pipeline->memory_limit));
}

static void end_round(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline_group_count(pipeline); i++) {
        struct group *group = pipeline_group(pipeline, i);
        sparsehist_counter_free(group->counter);
        sparsehist_histogram_free(group->histogram);
        sparsehist_curve_free(group->curve);
    }
    bytes_free(&pipeline->groups);
}

void pipeline_close(struct pipeline *pipeline)
{
    end_round(pipeline);
    output_close(&pipeline->output);
    free(pipeline->pixels);
    bytes_free(&pipeline->channels);
    mask_close(&pipeline->mask);
    source_close(&pipeline->source);
    sparsehist_context_free(pipeline->context);
}

bool pipeline_open_output(struct pipeline *pipeline)
{
    const struct options *options = pipeline->options;
    struct failure *failure = pipeline->failure;
    const char *path = options->output ? options->output : "-";
    return output_spares(path, &pipeline->source.input.identity, "input", options->force,
                         failure) &&
           output_spares(path, &pipeline->mask.input.identity, "mask", options->force, failure) &&
           output_open(&pipeline->output, path, failure);
}

struct group *pipeline_group_of(const struct pipeline *pipeline, const struct image *image)
{
    for (size_t i = 0; i < pipeline_group_count(pipeline); i++) {
        if (images_are_alike(&pipeline_group(pipeline, i)->image, image))
            return pipeline_group(pipeline, i);
    }
    return NULL;
}

bool pipeline_next_round(struct pipeline *pipeline)
{
    const struct source *source = &pipeline->source;
    end_round(pipeline);
    pipeline->first_page = source_seek_page(source, pipeline->end_page);
    if (pipeline->first_page >= source->end)
        return false;
    pipeline->end_page =
        pipeline->options->scope == SCOPE_PAGE ? pipeline->first_page + 1 : source->end;
    FOR_PAGES (page, source, pipeline->first_page, pipeline->end_page) {
        struct group first = {source_image(source, page), page, .page_count = 1};
        struct group *group = pipeline_group_of(pipeline, &first.image);
        if (group)
            group->page_count++;
        else
            bytes_add(&pipeline->groups, &first, sizeof first);
    }
    return !pipeline->groups.failed || reader_fail_memory(&source->reader);
}

static bool count_page(struct pipeline *pipeline, struct strips *strips, uint64_t page)
{
    if (!strips_start_counting(strips, page))
        return false;
    sparsehist_counter *counter = pipeline_group_of(pipeline, &strips->image)->counter;
    for (sparsehist_view view; strips_next_to_count(strips, &view);) {
        sparsehist_error error;
        if (counter && sparsehist_counter_add(counter, &view, &error) != SPARSEHIST_OK)
            return pipeline_fail(pipeline, &error);
        stopwatch_lap(&pipeline->stopwatch, STAGE_COUNT);
    }
    return pipeline->failure->status == STATUS_DONE;
}

bool pipeline_count(struct pipeline *pipeline)
{
    struct strips strips = {.pipeline = pipeline};
    FOR_PAGES (page, &pipeline->source, pipeline->first_page, pipeline->end_page) {
        if (!count_page(pipeline, &strips, page))
            return false;
    }
    for (size_t i = 0; i < pipeline_group_count(pipeline); i++) {
        struct group *group = pipeline_group(pipeline, i);
        sparsehist_error error;
        if (group->counter &&
            sparsehist_counter_finish(group->counter, &group->histogram, &error) != SPARSEHIST_OK)
            return pipeline_fail(pipeline, &error);
    }
    stopwatch_lap(&pipeline->stopwatch, STAGE_COUNT);
    return true;
}

bool pipeline_expect_unchanged(struct pipeline *pipeline)
{
    return !pipeline->is_read_twice || pipeline->keeps_pixels ||
           input_expect_unchanged(&pipeline->source.input);
}

bool pipeline_finish(struct pipeline *pipeline)
{
    struct source *source = &pipeline->source;
    if (pipeline->failure->status != STATUS_DONE || !pipeline_expect_unchanged(pipeline) ||
        !output_commit(&pipeline->output, pipeline->options->sync))
        return false;
    stopwatch_lap(&pipeline->stopwatch, STAGE_WRITE);
    if (pipeline->options->verbose && !source->saved) {
        struct image first = source_image(source, source_seek_page(source, 0));
        report(source->input.name, "%s, %s%s", source->reader.codec->title,
               image_summarize(&first, source->page_count).text,
               pipeline->is_read_twice && !pipeline->keeps_pixels ? ", read twice" : "");
        report_run(source->input.name, sparsehist_context_report(pipeline->context),
                   &pipeline->stopwatch);
    }
    return true;
}
