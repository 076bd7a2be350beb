#include "command.h"
#include "image_command.h"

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
