#include "command.h"
#include "listing_command.h"

static bool run(const struct options *options, struct failure *failure)
{
    if (options->key == SPARSEHIST_KEY_COLOR)
        return fail_usage(failure, NULL, "whole colours have no statistics; try count --key color");
    return run_listing_command(statistics_formats, options, failure);
}

const struct command stats_command = {
    .name = "stats",
    .audience = FOR_STATS,
    .summary = "print the mean, median, percentiles and more",
    .usage = "[OPTION]... FILE",
    .description = "Prints statistics of each channel of an image (- is standard input), from its\n"
                   "exact histogram: a table in a terminal, and CSV in a pipe.\n",
    .examples = "  sparsehist stats photo.jpg\n"
                "  sparsehist stats heights.tif --percentiles 2,98 --format json\n"
                "  sparsehist stats stack.tif --scope page -o pages.csv\n",
    .run = run,
};
