#include "device.h"

bool device_open(const struct options *options, sparsehist_context **context,
                 struct failure *failure)
{
    if (options->algorithm == SPARSEHIST_ALGORITHM_PAPER &&
        options->device == SPARSEHIST_DEVICE_CPU)
        return fail_usage(failure, NULL, "--algorithm paper needs CUDA, not --device cpu");
    sparsehist_context_options wanted = {
        .size = sizeof wanted,
        .device = options->device,
        .device_index = options->device_index,
        .algorithm = options->algorithm,
        .threads = options->threads,
    };
    sparsehist_error error;
    return sparsehist_context_new(&wanted, context, &error) == SPARSEHIST_OK ||
           fail_library(failure, NULL, &error);
}
