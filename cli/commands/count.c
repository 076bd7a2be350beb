#include "command.h"
#include "text_command.h"

static bool run(const struct options *options, struct failure *failure)
{
    const struct text_format *format;
    if (!choose_histogram_format(options, &format, failure))
        return false;
    struct options own = *options;
    own.takes_saved = true;
    if (format && format->print == print_gpl && !options->names_key)
        own.key = SPARSEHIST_KEY_COLOR;
    return run_listing_command(histogram_formats, format, &own, failure);
}

const struct command count_command = {
    .name = "count",
    .id = FOR_COUNT,
    .summary = "count how often each value occurs",
    .usage = "[OPTION]... FILE...",
    .description =
        "Counts how often each value occurs in an image (- is standard input), or lists\n"
        "a saved histogram again.\n"
        "Prints a chart in a terminal, and CSV with every value in a pipe.\n",
    .examples = "  sparsehist count photo.jpg\n"
                "  sparsehist count mask.png --key color --top 10\n"
                "  sparsehist count photo.png --key color --distinct --device cuda\n"
                "  sparsehist count heights.tif --bins 20\n"
                "  sparsehist count scan.png --log -o plot.svg\n"
                "  sparsehist count stack.tif --scope page --pages 1-10 -o pages.json\n",
    .run = run,
};
