#include "render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "buffer.h"
#include "convert.h"
#include "number.h"
#include "sample.h"
#include "sidecars.h"

bool render_choose_codec(const struct options *options, const struct codec **codec,
                         struct failure *failure)
{
    const char *name = options->format ? options->format : path_extension(options->output);
    *codec = name ? codec_named(name) : NULL;
    if (*codec || !name || (options->is_one_of_many && !options->format))
        return true;
    if (options->format)
        return fail_usage(failure, NULL, "--format takes " CODEC_NAMES ", not '%s'", name);
    return fail_usage(failure, options->output, "unknown extension; use --format " CODEC_NAMES);
}

bool render_check_options(const struct options *options, const struct codec *codec,
                          struct failure *failure)
{
    if (options->compression && codec->encoder != &tiff_encoder)
        return fail_usage(failure, NULL, "--compression is for TIFF, and the output is %s",
                          codec->title);
    bool is_jpeg = codec->encoder == &jpeg_encoder ||
                   (options->compression && strcasecmp(options->compression, "jpeg") == 0);
    return !options->quality || is_jpeg ||
           fail_usage(failure, NULL, "--quality is for JPEG, and the output is %s", codec->title);
}

bool render_open(struct pipeline *pipeline, const struct codec *codec, struct writer *writer)
{
    const struct options *options = pipeline->options;
    struct source *source = &pipeline->source;
    struct write_options wanted = {options->quality, options->compression, options->strip,
                                   options->depth,   options->channels,    source->page_count};
    if (!writer_open(writer, codec, &source->reader, wanted) ||
        (!options->is_one_of_many && !render_check_options(options, codec, pipeline->failure)))
        return false;
    FOR_PAGES (page, source, 0, source->end) {
        struct image image = source_image(source, page);
        struct image result = writer_adapt(writer, &image);
        if (!writer_accepts(writer, &result, page))
            return false;
        if (result.is_premultiplied)
            pipeline->divided_channels = options->channels;
    }
    if (!pipeline_open_output(pipeline))
        return false;
    if (pipeline->output.is_terminal)
        return fail_usage(pipeline->failure, pipeline->output.name,
                          "an image would garble the terminal; redirect it or use -o FILE");
    warn_of_sidecars(options->input, options->output, pipeline->failure);
    writer->output = &pipeline->output;
    pipeline->divides_alpha = true;
    return strips_plan(pipeline, options->depth);
}

static bool is_nan(sparsehist_number number)
{
    return number.kind == SPARSEHIST_NUMBER_FLOAT && isnan(number.as.f);
}

/* The input's own spelling where it still holds: NaN, or any number if the type is the same. */
static sparsehist_number nodata_of_result(const struct options *options, const struct group *group,
                                          sparsehist_type type)
{
    sparsehist_number before = group->image.nodata;
    sparsehist_number after = sparsehist_curve_nodata(group->curve);
    if (is_nan(before))
        return type_is_float(type) ? before : after;
    bool is_unchanged = type == group->image.type &&
                        (after.kind ? type_is_float(type) : !options->overrides_nodata);
    return is_unchanged ? before : after;
}

/* Leaves in `result` the nodata that the file is to declare. If it cannot, the user is told, unless
 * they chose that very value. */
static void settle_nodata(const struct pipeline *pipeline, const struct writer *writer,
                          struct image *result, bool inverts)
{
    const struct options *options = pipeline->options;
    if (writer->codec->encoder == &tiff_encoder && (!options->strip || options->nodata.kind))
        return;
    sparsehist_number nodata = inverts ? inverted_nodata(result) : result->nodata;
    result->nodata = (sparsehist_number){0};
    uint8_t stored[sizeof(uint64_t)] = {0};
    uint8_t chosen[sizeof(uint64_t)] = {0};
    if (is_nan(nodata) || !sample_from_number(result->type, nodata, stored) ||
        (sample_from_number(result->type, options->nodata, chosen) &&
         memcmp(stored, chosen, sizeof stored) == 0))
        return;
    add_warning(pipeline->failure, pipeline->output.name,
                "%s stands for nodata and NaN in this file",
                number_as_text(nodata, SPARSEHIST_F64).text);
}

struct page_job {
    const sparsehist_curve *curve;
    struct image result;
    bool inverts;
    uint64_t step;
    uint8_t *mapped; /* for `step` rows of the result */
};

static bool render_strip(struct pipeline *pipeline, struct writer *writer,
                         const struct page_job *job, const sparsehist_view *source, uint8_t *mask)
{
    struct strip mapped = {job->mapped, mask, source->height};
    sparsehist_view destination = {.size = sizeof destination,
                                   .type = job->result.type,
                                   .channels = source->channels,
                                   .data = mapped.samples,
                                   .width = source->width,
                                   .height = mapped.rows};
    sparsehist_error error;
    if (WITH_CONTEXT(pipeline->worker,
                     sparsehist_apply_at(pipeline->worker->context, job->curve, source,
                                         &destination, 0, writer->rows_written, &error)) !=
        SPARSEHIST_OK)
        return pipeline_fail(pipeline, &error);
    if (job->result.is_premultiplied)
        multiply_by_alpha(&job->result, mapped, pipeline->divided_channels);
    if (job->inverts)
        invert_colors(&job->result, mapped);
    stopwatch_lap(&pipeline->stopwatch, STAGE_APPLY);
    bool is_written = writer_write(writer, mapped);
    stopwatch_lap(&pipeline->stopwatch, STAGE_WRITE);
    return is_written;
}

static bool render_strips(struct strips *strips, struct writer *writer, const struct page_job *job)
{
    for (struct strip strip; strips_next(strips, &strip);) {
        for (uint64_t row = 0; row < strip.rows; row += job->step) {
            struct strip part = strip_part(&strips->image, strip, row, job->step);
            sparsehist_view source = strips_view(strips, part);
            if (!render_strip(strips->pipeline, writer, job, &source, part.mask))
                return false;
        }
    }
    return strips->pipeline->failure->status == STATUS_DONE;
}

bool render_page(struct strips *strips, struct writer *writer, uint64_t page)
{
    struct pipeline *pipeline = strips->pipeline;
    if (!strips_start_page(strips, page))
        return false;
    const struct group *group = pipeline_group_of(pipeline, &strips->image);
    struct page_job job = {group->curve, .result = writer_adapt(writer, &strips->image)};
    job.result.nodata = nodata_of_result(pipeline->options, group, job.result.type);
    job.inverts = job.result.is_inverted != strips->image.is_inverted;
    job.step = least(strips_step(pipeline, &job.result), strips->rows);
    struct image declared = job.result;
    settle_nodata(pipeline, writer, &declared, job.inverts);
    job.mapped = buffer_allocate(job.step * image_row_bytes(&job.result));
    bool is_done = (job.mapped || writer_fail_memory(writer)) &&
                   writer_start_page(writer, &declared, page) &&
                   render_strips(strips, writer, &job);
    free(job.mapped);
    return is_done;
}
