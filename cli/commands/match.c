#include "command.h"
#include "image_command.h"

static bool check_options(const struct options *options, struct failure *failure)
{
    if (!options->to)
        return fail_usage(failure, NULL, "match needs --to FILE, the image or histogram to match");
    if (options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA)
        return fail_usage(failure, NULL, "match takes --color channels, linked or tone");
    return true;
}

static bool run(const struct options *options, struct failure *failure)
{
    if (!check_options(options, failure))
        return false;
    struct batch batch;
    struct reference reference = {0};
    struct operation operation = {.options = {.operation = SPARSEHIST_OPERATION_MATCH,
                                              .flags = SPARSEHIST_TRANSFORM_KEEP_DEPTH},
                                  .reference = &reference};
    const struct options own = options_for_compat(options);
    if (open_image_batch(&batch, "match", options, failure) &&
        reference_open(&reference, &batch.worker, &own, failure))
        run_image_batch(operation, &batch);
    reference_close(&reference);
    return batch_close(&batch);
}

const struct command match_command = {
    .name = "match",
    .id = FOR_MATCH,
    .summary = "give an image the histogram of another",
    .usage = "[OPTION]... FILE... --to REFERENCE -o OUTPUT",
    .description = "Gives an image (- is standard input) the histogram of a reference, channel by\n"
                   "channel. A grey reference serves every channel. The output has its type.\n",
    .examples = "  sparsehist match photo.jpg --to scan.png -o out.png\n"
                "  sparsehist match photo.jpg --to a.json -o out.png\n"
                "  sparsehist match stack.tif --to heights.tif -o out.tif --scope page\n",
    .run = run,
};
