#include <stdio.h>

#include "batch/team.h"
#include "command.h"

static void print_unavailable(const sparsehist_error *error)
{
    fputs("not available: ", stdout);
    print_escaped(stdout, ESCAPE_TERMINAL, error->message);
    putchar('\n');
}

static void print_gpu(uint32_t index)
{
    sparsehist_cuda_info gpu = {.size = sizeof gpu};
    sparsehist_error error;
    printf("cuda:%-3u", index);
    if (sparsehist_cuda_describe(index, &gpu, &error) != SPARSEHIST_OK) {
        print_unavailable(&error);
        return;
    }
    print_escaped(stdout, ESCAPE_TERMINAL, gpu.name);
    printf(", compute capability %u.%u, %s\n", gpu.compute_capability / 10,
           gpu.compute_capability % 10, size_as_text(gpu.memory).text);
}

static void print_gpus(void)
{
    uint32_t gpus = 0;
    sparsehist_error error;
    if (sparsehist_cuda_count(&gpus, &error) != SPARSEHIST_OK) {
        fputs("cuda    ", stdout);
        print_unavailable(&error);
        return;
    }
    for (uint32_t index = 0; index < gpus; index++)
        print_gpu(index);
}

static bool run(const struct options *options, struct failure *failure)
{
    sparsehist_context *context = NULL;
    if (!device_open(options, &context, failure))
        return false;
    const sparsehist_report *cpu = sparsehist_context_report(context);
    printf("cpu     %u thread%s, %s kernels\n", cpu->threads, cpu->threads == 1 ? "" : "s",
           cpu->cpu_kernels);
    sparsehist_context_free(context);
    print_gpus();
    return true;
}

const struct command devices_command = {
    .name = "devices",
    .id = FOR_DEVICES,
    .summary = "list the CPU and the CUDA GPUs",
    .usage = "[OPTION]...",
    .description = "Lists what --device can name, or says why CUDA is not available.\n"
                   "With --device, exits 3 unless that device works.\n",
    .examples = "  sparsehist devices\n"
                "  sparsehist devices --device cuda:1 && echo 'there is a second GPU'\n",
    .run = run,
};
