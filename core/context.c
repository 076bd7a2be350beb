#include "context.h"

#include "cpu/cpu.h"
#include "error.h"
#include "module.h"
#include "sized.h"
#include "tally.h"

#include <stdio.h>
#include <stdlib.h>

struct sparsehist_context {
    sparsehist_context_options options;
    struct cpu cpu;
    const struct device_module *cuda; /* NULL unless a card is open */
    void *cuda_state;
    char cuda_name[16];
    sparsehist_error fallback; /* why DEVICE_AUTO gave up on CUDA */
    sparsehist_report report;
};

static sparsehist_status read_options(const sparsehist_context_options *given,
                                      sparsehist_context_options *options, sparsehist_error *error)
{
    sparsehist_status status =
        SIZED_READ(sparsehist_context_options, user_data, given, options, error);
    if (status)
        return status;
    if (options->device > SPARSEHIST_DEVICE_CUDA)
        return FAIL_ARGUMENT(error, "%u is not a device", options->device);
    if (options->algorithm > SPARSEHIST_ALGORITHM_PAPER)
        return FAIL_ARGUMENT(error, "%u is not an algorithm", options->algorithm);
    if (options->algorithm == SPARSEHIST_ALGORITHM_PAPER) {
        if (options->device == SPARSEHIST_DEVICE_CPU)
            return FAIL_ARGUMENT(error, "the algorithm paper runs only on CUDA");
        options->device = SPARSEHIST_DEVICE_CUDA;
    }
    if (options->block_pixels == 0 || options->block_pixels > BLOCK_MAX_PIXELS)
        options->block_pixels = BLOCK_MAX_PIXELS;
    return SPARSEHIST_OK;
}

static sparsehist_status open_cuda(sparsehist_context *context, sparsehist_error *error)
{
    const struct device_module *module;
    sparsehist_status status = cuda_module_load(&module, error);
    if (!status)
        status = module->open(context->options.device_index, &context->cuda_state, error);
    if (!status)
        context->cuda = module;
    return status;
}

static void close_cuda(sparsehist_context *context)
{
    if (context->cuda)
        context->cuda->close(context->cuda_state);
    context->cuda = NULL;
}

sparsehist_status sparsehist_context_new(const sparsehist_context_options *options,
                                         sparsehist_context **context, sparsehist_error *error)
{
    if (!context)
        return FAIL_ARGUMENT(error, "the place for the context is NULL");
    *context = NULL;
    sparsehist_context *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    sparsehist_error failure;
    sparsehist_status status = read_options(options, &made->options, &failure);
    if (!status)
        status = cpu_start(&made->cpu, made->options.threads, &failure);
    if (!status && made->options.device == SPARSEHIST_DEVICE_CUDA)
        status = open_cuda(made, &failure);
    if (status) {
        free(made);
        error_forward(error, &failure);
        return status;
    }
    (void)snprintf(made->cuda_name, sizeof made->cuda_name, "cuda:%u", made->options.device_index);
    made->report = (sparsehist_report){
        .device = made->cuda ? made->cuda_name : "cpu",
        .algorithm = "",
        .cpu_kernels = made->cpu.kernels->name,
        .fallback = made->fallback.message,
        .threads = made->cpu.threads,
    };
    *context = made;
    return SPARSEHIST_OK;
}

void sparsehist_context_free(sparsehist_context *context)
{
    if (context)
        close_cuda(context);
    free(context);
}

void sparsehist_context_limit_threads(sparsehist_context *context, uint32_t threads)
{
    if (context) {
        uint32_t most = context->report.threads;
        context->cpu.threads = threads > 0 && threads < most ? threads : most;
    }
}

const sparsehist_report *sparsehist_context_report(const sparsehist_context *context)
{
    return context ? &context->report : NULL;
}

sparsehist_status context_or_default(sparsehist_context **context, sparsehist_context **own,
                                     sparsehist_error *error)
{
    *own = NULL;
    if (*context)
        return SPARSEHIST_OK;
    sparsehist_status status = sparsehist_context_new(NULL, own, error);
    *context = *own;
    return status;
}

sparsehist_status context_new_helper(const sparsehist_context *context, sparsehist_context **helper)
{
    sparsehist_context_options options = {sizeof options, SPARSEHIST_DEVICE_CPU,
                                          .algorithm = context->options.algorithm, .threads = 1,
                                          .block_pixels = context->options.block_pixels};
    return sparsehist_context_new(&options, helper, NULL);
}

uint32_t context_threads(const sparsehist_context *context)
{
    return context->cpu.threads;
}

bool context_requires_cuda(const sparsehist_context *context)
{
    return context->options.device == SPARSEHIST_DEVICE_CUDA;
}

struct walk context_walk(const sparsehist_context *context, const struct view *source,
                         const struct view *destination, bool keeps_axes)
{
    return walk_start(source, destination, context->options.block_pixels, keeps_axes);
}

static sparsehist_status count_on(sparsehist_context *context, bool on_cuda,
                                  const struct count_job *job, const struct block *block,
                                  struct tally *tallies, sparsehist_error *error)
{
    static const char *const method_names[] = {"table", "sort", "paper"};
    const struct backend *backend = on_cuda ? &context->cuda->backend : &cpu_backend;
    void *state = on_cuda ? context->cuda_state : &context->cpu;
    enum method method = METHOD_TABLE;
    sparsehist_status status = backend->count(state, job, block, tallies, &method, error);
    context->report.device = on_cuda ? context->cuda_name : "cpu";
    context->report.algorithm = method_names[method];
    return status;
}

/* Under DEVICE_AUTO: false, now and from now on, if CUDA fails. */
static bool try_cuda(sparsehist_context *context, const struct count_job *job,
                     const struct block *block, struct tally *tallies)
{
    sparsehist_error *reason = &context->fallback;
    if (reason->status || (!context->cuda && open_cuda(context, reason)))
        return false;
    if (count_on(context, true, job, block, tallies, reason) == SPARSEHIST_OK)
        return true;
    for (uint32_t i = 0; i < job->recipe_count; i++)
        tally_free(&tallies[i]);
    close_cuda(context);
    return false;
}

sparsehist_status context_count(sparsehist_context *context, const struct key_recipe *recipes,
                                uint32_t recipe_count, const struct block *block,
                                uint64_t view_pixels, struct tally *tallies,
                                sparsehist_error *error)
{
    struct count_job job = {recipes, recipe_count, context->options.algorithm};
    sparsehist_device device = context->options.device;
    uint64_t keys = view_pixels > UINT32_MAX ? view_pixels : view_pixels * recipe_count;
    if (device == SPARSEHIST_DEVICE_AUTO && plan_prefers_cuda(key_bits(recipes), keys) &&
        try_cuda(context, &job, block, tallies))
        return SPARSEHIST_OK;
    return count_on(context, device == SPARSEHIST_DEVICE_CUDA, &job, block, tallies, error);
}

/* DEVICE_AUTO maps on the CPU: a look-up costs less than the trip to the card and back. */
sparsehist_status context_map(sparsehist_context *context, const struct mapping *mapping,
                              const struct block *block, sparsehist_error *error)
{
    bool on_cuda = context->options.device == SPARSEHIST_DEVICE_CUDA;
    context->report.device = on_cuda ? context->cuda_name : "cpu";
    sparsehist_error failure;
    sparsehist_status status =
        on_cuda ? context->cuda->backend.map(context->cuda_state, mapping, block, &failure)
                : cpu_backend.map(&context->cpu, mapping, block, &failure);
    return status ? error_forward(error, &failure) : SPARSEHIST_OK;
}

sparsehist_status context_tell_progress(const sparsehist_context *context, const struct walk *walk,
                                        sparsehist_error *error)
{
    const sparsehist_context_options *options = &context->options;
    if (options->progress && options->progress(options->user_data, walk->done, walk->total))
        return FAIL(error, SPARSEHIST_ERROR_CANCELLED, "cancelled");
    return SPARSEHIST_OK;
}
