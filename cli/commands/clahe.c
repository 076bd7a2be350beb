#include <math.h>
#include <string.h>

#include "command.h"
#include "image_command.h"
#include "options/values.h"
#include "pipeline/blocks.h"

static bool count_tiles(struct blocks *blocks, uint64_t page, sparsehist_tiler *tiler)
{
    struct pipeline *pipeline = blocks->pipeline;
    if (!blocks_start_counting(blocks, page))
        return false;
    sparsehist_view view;
    for (uint64_t y = 0; blocks_next_to_count(blocks, &view); y += view.height) {
        sparsehist_error error;
        if (WITH_CONTEXT(pipeline->worker, sparsehist_tiler_add(tiler, &view, 0, y, &error)) !=
            SPARSEHIST_OK)
            return pipeline_fail(pipeline, &error);
        stopwatch_lap(&pipeline->stopwatch, STAGE_COUNT);
    }
    return pipeline->failure->cause == CAUSE_NONE;
}

static bool draw_page(struct curve_request request, struct blocks *blocks, uint64_t page,
                      sparsehist_curve **curve)
{
    struct pipeline *pipeline = blocks->pipeline;
    sparsehist_tiler *tiler;
    sparsehist_error error;
    if (sparsehist_tiler_new(pipeline->worker->context, request.histogram, request.format,
                             request.parameters, request.options, &tiler, &error) != SPARSEHIST_OK)
        return pipeline_fail(pipeline, &error);
    bool is_drawn = count_tiles(blocks, page, tiler) &&
                    (sparsehist_tiler_finish(tiler, curve, &error) == SPARSEHIST_OK ||
                     pipeline_fail(pipeline, &error));
    sparsehist_tiler_free(tiler);
    return is_drawn;
}

/* OpenCV also takes limits under 1, and 0 for none. */
static bool read_clip(const struct options *options, double *clip, struct failure *failure)
{
    sparsehist_number number = {0};
    bool is_number = options->clip && parse_number(options->clip, &number);
    *clip = (double)number_as_real(number);
    if (!options->clip || (is_number && (options->compat ? *clip > 0 : *clip >= 1)))
        return true;
    bool is_none = is_number ? options->compat && *clip == 0 : strcmp(options->clip, "none") == 0;
    *clip = INFINITY;
    return is_none || fail_usage(failure, NULL, "--clip takes a number from %d, or none, not '%s'",
                                 !options->compat, options->clip);
}

static bool run(const struct options *options, struct failure *failure)
{
    double clip;
    if (!read_clip(options, &clip, failure))
        return false;
    if (options->compat && (options->bins || options->range))
        return fail_usage(failure, NULL,
                          "--like opencv has a bin for each value, so no --bins or --range");
    sparsehist_range range = {.size = sizeof range};
    if (options->range && strcmp(options->range, "full") == 0)
        range.kind = SPARSEHIST_RANGE_FULL;
    else if (options->range && parse_range(options->range, &range.low, &range.high))
        range.kind = SPARSEHIST_RANGE_VALUES;
    sparsehist_clahe_options clahe = {sizeof clahe,  options->bins, options->columns,
                                      options->rows, clip,          &range};
    struct image_command command = {"clahe", SPARSEHIST_OPERATION_CLAHE, .draw_page = draw_page,
                                    .parameters = &clahe};
    return run_image_command(&command, options, failure);
}

const struct command clahe_command = {
    .name = "clahe",
    .id = FOR_CLAHE,
    .summary = "equalize each part of an image, with limited contrast",
    .usage = "[OPTION]... FILE... -o OUTPUT",
    .description = "Contrast-limited adaptive equalization of an image (- is standard input). The\n"
                   "same picture looks the same at 8, 12 or 16 bits or in floats.\n",
    .examples = "  sparsehist clahe scan.png -o out.png\n"
                "  sparsehist clahe photo.jpg -o out.jpg --clip 3 --tiles 12x8\n",
    .run = run,
};
