#include "command.h"
#include "listing_command.h"

static bool run(const struct options *options, struct failure *failure)
{
    if (options->distinct && options->top)
        return fail_usage(failure, NULL, "--distinct and --top exclude each other");
    return run_listing_command(histogram_formats, options, failure);
}

const struct command count_command = {
    .name = "count",
    .audience = FOR_COUNT,
    .summary = "count how often each value occurs",
    .usage = "[OPTION]... FILE",
    .description = "Counts how often each value occurs in an image (- is standard input).\n"
                   "Prints a chart in a terminal, and CSV with every value in a pipe.\n",
    .examples = "  sparsehist count photo.jpg\n"
                "  sparsehist count mask.png --key color --top 10\n"
                "  sparsehist count photo.png --key color --distinct --device cuda\n"
                "  sparsehist count stack.tif --scope page --pages 1-10 -o pages.json\n",
    .run = run,
};
