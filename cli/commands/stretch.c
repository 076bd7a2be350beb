#include "command.h"
#include "image_command.h"

static const char *warning_for(const struct operation *operation, const sparsehist_view *format,
                               const sparsehist_transform_info *info)
{
    (void)operation;
    uint32_t colors = format->channels - (format->alpha != SPARSEHIST_ALPHA_NONE);
    struct extremes all = NO_EXTREMES;
    bool has_flat_channel = false;
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(info->histogram); i++) {
        const sparsehist_series *series = sparsehist_histogram_series(info->histogram, i);
        if (series->channel < colors) {
            has_flat_channel |= series->distinct == 1;
            extremes_include(&all, series);
        }
    }
    bool is_linked = info->color == SPARSEHIST_COLOR_LINKED;
    return (is_linked ? all.low == all.high : has_flat_channel)
               ? "--range is not applied where only one value is counted; use --histogram with a "
                 "histogram of more"
               : NULL;
}

static bool run(const struct options *options, struct failure *failure)
{
    if (options->percentiles && options->range)
        return fail_usage(failure, NULL, "--percentiles and --range exclude each other");
    sparsehist_range range = {.size = sizeof range};
    if (options->percentiles || options->range) {
        range.kind = options->range ? SPARSEHIST_RANGE_VALUES : SPARSEHIST_RANGE_PERCENTILES;
        parse_range(options->range ? options->range : options->percentiles, &range.low,
                    &range.high);
    }
    struct operation operation = {
        .options = {.operation = SPARSEHIST_OPERATION_STRETCH, .range = &range}};
    if (options->range) {
        operation.options.flags = SPARSEHIST_TRANSFORM_KEEP_COUNTS;
        operation.warning_for = warning_for;
    }
    return run_image_command("stretch", operation, options, failure);
}

const struct command stretch_command = {
    .name = "stretch",
    .id = FOR_STRETCH,
    .summary = "map a range of values onto the whole range, in proportion",
    .usage = "[OPTION]... FILE... -o OUTPUT",
    .description =
        "Stretches an image (- is standard input) between two exact percentiles, or two\n"
        "values. Values beyond them become black and white.\n",
    .examples = "  sparsehist stretch scan.png -o out.png\n"
                "  sparsehist stretch heights.tif -o map.png --depth u8 --percentiles 2,98\n"
                "  sparsehist stretch stack.tif -o out.tif --range 100,4095\n",
    .run = run,
};
