#include "pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "buffer.h"
#include "device.h"

#define DEFAULT_MAX_PIXELS ((uint64_t)1 << 35)

/* Enough to repay starting threads or a transfer to the GPU. */
enum {
    STRIP_BYTES = 8 << 20
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

bool pipeline_fail(struct pipeline *pipeline, const sparsehist_error *error)
{
    return fail_library(pipeline->failure, pipeline->input.name, error);
}

static bool check_pixel_limit(struct pipeline *pipeline)
{
    uint64_t limit = pipeline->options->max_pixels;
    limit = limit ? limit : DEFAULT_MAX_PIXELS;
    return image_pixels(&pipeline->image) <= limit ||
           fail(pipeline->failure, pipeline->input.name,
                "the image (%s) has more than %" PRIu64 " pixels; raise --max-pixels",
                image_summarize(&pipeline->image).text, limit);
}

static bool override_alpha(struct pipeline *pipeline)
{
    struct image *image = &pipeline->image;
    enum alpha_choice choice = pipeline->options->alpha;
    if (choice == ALPHA_LAST && (image->channels == 1 || image->is_cmyk))
        return fail(pipeline->failure, pipeline->input.name,
                    "--alpha last finds no spare channel in the image (%s)",
                    image_summarize(image).text);
    if (choice != ALPHA_AS_IN_FILE)
        image->has_alpha = choice == ALPHA_LAST;
    return true;
}

static bool check_channels(struct pipeline *pipeline)
{
    const struct options *options = pipeline->options;
    uint32_t highest = options->channel_count ? options->channels[options->channel_count - 1] : 0;
    return highest < pipeline->image.channels ||
           fail(pipeline->failure, pipeline->input.name,
                "there is no channel %u: the image has %u, numbered from 0", highest,
                pipeline->image.channels);
}

static sparsehist_view format_of(const struct image *image, const struct options *options)
{
    return (sparsehist_view){
        .size = sizeof(sparsehist_view),
        .type = image->type,
        .channels = image->channels,
        .model = image->is_cmyk ? SPARSEHIST_MODEL_BANDS : SPARSEHIST_MODEL_AUTO,
        .alpha = image->has_alpha ? SPARSEHIST_ALPHA_STRAIGHT : SPARSEHIST_ALPHA_NONE,
        .flags = options->counts_transparent ? SPARSEHIST_VIEW_COUNT_TRANSPARENT : 0,
        .white = image->white,
        .nodata = options->nodata,
    };
}

bool pipeline_open(struct pipeline *pipeline, const struct options *options,
                   struct failure *failure)
{
    *pipeline = (struct pipeline){.options = options, .failure = failure};
    stopwatch_start(&pipeline->stopwatch);
    if (!device_open(options, &pipeline->context, failure))
        return false;
    stopwatch_lap(&pipeline->stopwatch, STAGE_START);

    if (!input_open(&pipeline->input, options->input, failure) ||
        !reader_open(&pipeline->reader, &pipeline->input))
        return false;
    pipeline->image = pipeline->reader.image;
    if (!check_pixel_limit(pipeline) || !override_alpha(pipeline) || !check_channels(pipeline))
        return false;
    pipeline->format = format_of(&pipeline->image, options);
    return true;
}

void pipeline_close(struct pipeline *pipeline)
{
    output_close(&pipeline->output);
    free(pipeline->pixels);
    reader_close(&pipeline->reader);
    input_close(&pipeline->input);
    sparsehist_context_free(pipeline->context);
}

bool pipeline_open_output(struct pipeline *pipeline)
{
    const struct options *options = pipeline->options;
    return output_open(&pipeline->output, options->output ? options->output : "-",
                       options->force ? NULL : &pipeline->input.identity, pipeline->failure);
}

static uint64_t memory_limit(const struct pipeline *pipeline)
{
    uint64_t limit = pipeline->options->max_memory;
    return least(limit ? limit : memory_installed(), PTRDIFF_MAX);
}

/* The rows in a strip of `image`: a multiple of `multiple`, or all that there are. */
static uint64_t strip_rows(const struct pipeline *pipeline, const struct image *image,
                           uint64_t multiple)
{
    if (image_rows(image) == 0)
        return 0;
    uint64_t fitting = least(STRIP_BYTES, memory_limit(pipeline) / 8) / image_row_bytes(image);
    return least(fitting > multiple ? fitting - fitting % multiple : multiple, image_rows(image));
}

/* Room for so many input rows, if the limit also leaves `spare` bytes. */
static bool allocate_pixels(struct pipeline *pipeline, uint64_t rows, uint64_t spare)
{
    uint64_t size = saturating_product(rows, image_row_bytes(&pipeline->image));
    uint64_t needed = saturating_sum(saturating_sum(size, spare), pipeline->reader.working_bytes);
    if (needed > memory_limit(pipeline))
        return fail(pipeline->failure, pipeline->input.name,
                    "the image needs %s of memory, and the limit is %s; raise --max-memory",
                    size_as_text(needed).text, size_as_text(memory_limit(pipeline)).text);
    pipeline->pixels = buffer_allocate(size);
    return pipeline->pixels || fail_memory(pipeline->failure, pipeline->input.name);
}

static sparsehist_view view_of_strip(const struct pipeline *pipeline, void *strip, uint64_t rows)
{
    sparsehist_view view = pipeline->format;
    view.data = strip;
    view.width = pipeline->image.width;
    view.height = rows;
    return view;
}

/* Reads the image into `pipeline->pixels`, `step` rows at a time, and counts each part. */
static bool count_in_steps(struct pipeline *pipeline, uint64_t step, sparsehist_counter *counter,
                           sparsehist_histogram **histogram)
{
    sparsehist_error error;
    for (uint64_t left = image_rows(&pipeline->image); left > 0; left -= step) {
        step = least(step, left);
        if (!reader_read(&pipeline->reader, pipeline->pixels, step))
            return false;
        stopwatch_lap(&pipeline->stopwatch, STAGE_READ);
        sparsehist_view strip = view_of_strip(pipeline, pipeline->pixels, step);
        if (sparsehist_counter_add(counter, &strip, &error) != SPARSEHIST_OK)
            return pipeline_fail(pipeline, &error);
        stopwatch_lap(&pipeline->stopwatch, STAGE_COUNT);
    }
    if (sparsehist_counter_finish(counter, histogram, &error) != SPARSEHIST_OK)
        return pipeline_fail(pipeline, &error);
    stopwatch_lap(&pipeline->stopwatch, STAGE_COUNT);
    return true;
}

bool pipeline_count(struct pipeline *pipeline, sparsehist_counter *counter,
                    sparsehist_histogram **histogram)
{
    uint64_t rows = strip_rows(pipeline, &pipeline->image, pipeline->reader.row_multiple);
    return allocate_pixels(pipeline, rows, 0) && count_in_steps(pipeline, rows, counter, histogram);
}

struct image pipeline_result(const struct pipeline *pipeline)
{
    struct image result = pipeline->image;
    result.type = pipeline->options->depth ? pipeline->options->depth : result.type;
    result.white = 0;
    return result;
}

bool pipeline_load_and_count(struct pipeline *pipeline, sparsehist_counter *counter,
                             sparsehist_histogram **histogram)
{
    struct image result = pipeline_result(pipeline);
    uint64_t strip_bytes =
        saturating_product(strip_rows(pipeline, &result, 1), image_row_bytes(&result));
    uint64_t rows = image_rows(&pipeline->image);
    return allocate_pixels(pipeline, rows, strip_bytes) &&
           count_in_steps(pipeline, rows, counter, histogram);
}

static bool write_strips(struct pipeline *pipeline, const sparsehist_curve *curve,
                         struct writer *writer, uint8_t *strip, uint64_t step)
{
    uint8_t *next = pipeline->pixels;
    for (uint64_t left = image_rows(&pipeline->image); left > 0; left -= step) {
        step = least(step, left);
        sparsehist_view source = view_of_strip(pipeline, next, step);
        sparsehist_view destination = {
            .size = sizeof destination,
            .type = writer->image.type,
            .channels = source.channels,
            .data = strip,
            .width = source.width,
            .height = step,
        };
        sparsehist_error error;
        if (sparsehist_apply(pipeline->context, curve, &source, &destination, &error) !=
            SPARSEHIST_OK)
            return pipeline_fail(pipeline, &error);
        stopwatch_lap(&pipeline->stopwatch, STAGE_APPLY);
        if (!writer_write(writer, strip, step))
            return false;
        stopwatch_lap(&pipeline->stopwatch, STAGE_WRITE);
        next += step * image_row_bytes(&pipeline->image);
    }
    return true;
}

bool pipeline_apply(struct pipeline *pipeline, const sparsehist_curve *curve,
                    const struct codec *codec)
{
    stopwatch_lap(&pipeline->stopwatch, STAGE_CURVE);
    struct image result = pipeline_result(pipeline);
    uint64_t rows = strip_rows(pipeline, &result, 1);
    uint8_t *strip = buffer_allocate(rows * image_row_bytes(&result));
    if (!strip)
        return fail_memory(pipeline->failure, pipeline->input.name);

    struct writer writer;
    struct write_options options = {.quality = pipeline->options->quality};
    bool done = writer_open(&writer, codec, &pipeline->output, &result, options) &&
                write_strips(pipeline, curve, &writer, strip, rows) && writer_finish(&writer);
    writer_close(&writer);
    free(strip);
    return done;
}

bool pipeline_finish(struct pipeline *pipeline)
{
    if (!output_commit(&pipeline->output))
        return false;
    stopwatch_lap(&pipeline->stopwatch, STAGE_WRITE);
    if (pipeline->options->verbose) {
        report(pipeline->input.name, "%s, %s", pipeline->reader.codec->title,
               image_summarize(&pipeline->image).text);
        report_run(pipeline->input.name, sparsehist_context_report(pipeline->context),
                   &pipeline->stopwatch);
    }
    return true;
}
