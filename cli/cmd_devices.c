#include <stdio.h>

#include "command.h"
#include "device.h"
#include "memory_limit.h"
#include "text/style.h"

static void print_unavailable(const sparsehist_error *error)
{
    fputs("not available: ", stdout);
    print_escaped(stdout, ESCAPE_TERMINAL, error->message);
    putchar('\n');
}

static void print_card(uint32_t index)
{
    sparsehist_cuda_info card = {.size = sizeof card};
    sparsehist_error error;
    printf("cuda:%-3u", index);
    if (sparsehist_cuda_describe(index, &card, &error) != SPARSEHIST_OK) {
        print_unavailable(&error);
        return;
    }
    print_escaped(stdout, ESCAPE_TERMINAL, card.name);
    printf(", compute capability %u.%u, %s\n", card.compute_capability / 10,
           card.compute_capability % 10, size_as_text(card.memory).text);
}

static void print_cards(void)
{
    uint32_t cards = 0;
    sparsehist_error error;
    if (sparsehist_cuda_count(&cards, &error) != SPARSEHIST_OK) {
        fputs("cuda    ", stdout);
        print_unavailable(&error);
        return;
    }
    for (uint32_t index = 0; index < cards; index++)
        print_card(index);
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
    print_cards();
    return true;
}

const struct command devices_command = {
    .name = "devices",
    .audience = FOR_DEVICES,
    .summary = "list the CPU and the CUDA cards",
    .usage = "[OPTION]...",
    .description = "Lists what --device can name, or says why CUDA is not available.\n"
                   "With --device, exits 3 unless that device works.\n",
    .examples = "  sparsehist devices\n"
                "  sparsehist devices --device cuda:1 && echo 'there is a second card'\n",
    .run = run,
};
