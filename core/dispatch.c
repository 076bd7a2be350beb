#include "dispatch.h"

#include "base/error.h"
#include "tally.h"

/* Under DEVICE_AUTO, a card with no room for this many pixels is left alone. */
#define LEAST_WORTHWHILE_BLOCK ((uint32_t)1 << 20)

struct walk context_walk(const sparsehist_context *context, const struct view *source,
                         const struct view *destination, bool keeps_axes)
{
    return walk_start(source, destination, context->options.block_pixels, keeps_axes);
}

sparsehist_status for_each_block(sparsehist_context *context, struct walk walk, block_task task,
                                 void *data, sparsehist_error *error)
{
    sparsehist_status status = SPARSEHIST_OK;
    for (struct block block; !status && walk_next(&walk, &block);) {
        context->card_was_full = false;
        sparsehist_error failure;
        status = task(context, &block, data, &failure);
        if (!status)
            status = context_tell_progress(context, walk.done, walk.total, error);
        else if (context->card_was_full && walk_retreat(&walk, &block))
            status = SPARSEHIST_OK;
        else
            error_forward(error, &failure);
    }
    /* The job is lost, so others may as well have what it held. */
    if (status == SPARSEHIST_ERROR_MEMORY && context->cuda)
        context->cuda->hold(context->cuda_state, 0, false, &(uint8_t *){NULL},
                            &(sparsehist_error){0});
    return status;
}

/* One of a back end's functions, with its arguments. */
struct call {
    sparsehist_status (*run)(const struct backend *backend, void *state, const struct call *call,
                             sparsehist_error *error);
    const struct block *block;
    const void *job;
    void *result;
    struct workload workload;
};

static bool is_on_card(const struct block *block)
{
    return block->source.is_on_card || block->mask.is_on_card || block->destination.is_on_card;
}

static sparsehist_status run_on_card(sparsehist_context *context, const struct call *call,
                                     sparsehist_error *error)
{
    sparsehist_status status = context_open_cuda(context, error);
    if (status)
        return status;
    context->report.device = context->cuda_name;
    context->cuda->set_stream(context->cuda_state, context->stream);
    status = call->run(&context->cuda->backend, context->cuda_state, call, error);
    context->card_was_full = status == SPARSEHIST_ERROR_MEMORY;
    return status;
}

static sparsehist_status dispatch(sparsehist_context *context, struct call call,
                                  sparsehist_error *error)
{
    sparsehist_device device = context->options.device;
    if (device == SPARSEHIST_DEVICE_CUDA || is_on_card(call.block))
        return run_on_card(context, &call, error);

    call.workload.threads = context->cpu.threads;
    call.workload.has_started = context->cuda != NULL;
    if (device == SPARSEHIST_DEVICE_AUTO && !context->fallback.status &&
        plan_prefers_cuda(call.workload)) {
        sparsehist_status status = run_on_card(context, &call, error);
        if (!status || (context->card_was_full &&
                        call.block->width * call.block->height > LEAST_WORTHWHILE_BLOCK))
            return status;
        context->fallback = *error;
        context->card_was_full = false;
        context_close_cuda(context);
    }
    context->report.device = "cpu";
    return call.run(&cpu_backend, &context->cpu, &call, error);
}

struct count_result {
    struct tally *tallies;
    enum method method;
};

static sparsehist_status run_count(const struct backend *backend, void *state,
                                   const struct call *call, sparsehist_error *error)
{
    const struct count_job *job = call->job;
    struct count_result *result = call->result;
    sparsehist_status status =
        backend->count(state, job, call->block, result->tallies, &result->method, error);
    for (size_t i = 0; status && i < (size_t)job->recipe_count * call->block->pages; i++)
        tally_free(&result->tallies[i]);
    return status;
}

sparsehist_status dispatch_count(sparsehist_context *context, const struct key_recipe *recipes,
                                 uint32_t recipe_count, const struct block *block,
                                 uint64_t view_pixels, struct tally *tallies,
                                 sparsehist_error *error)
{
    static const char *const method_names[] = {"table", "sort", "paper"};
    struct count_job job = {recipes, recipe_count, context->options.algorithm};
    struct count_result result = {tallies, METHOD_TABLE};
    struct workload workload = {key_bits(recipes) <= PLAN_TABLE_BITS ? CHORE_TABLE
                                : type_is_float(recipes->type)       ? CHORE_SORT_FLOATS
                                                                     : CHORE_SORT,
                                (double)view_pixels * recipe_count,
                                .bytes = (double)view_pixels * block->channels *
                                         type_bytes(recipes->type)};
    sparsehist_status status =
        dispatch(context, (struct call){run_count, block, &job, &result, workload}, error);
    context->report.algorithm = method_names[result.method];
    return status;
}

static sparsehist_status run_map(const struct backend *backend, void *state,
                                 const struct call *call, sparsehist_error *error)
{
    return backend->map(state, (const struct mapping *const *)call->job, call->block, error);
}

sparsehist_status dispatch_map(sparsehist_context *context, const struct mapping *const *mappings,
                               const struct block *block, uint64_t view_pixels,
                               sparsehist_error *error)
{
    const struct mapping *mapping = mappings[0];
    struct workload workload = {.chore = CHORE_TABLE};
    /* In place, the CPU could not redo a block that the card had half written. */
    if (mapping->curves->form == CURVE_STEPS && block->source.data != block->destination.data) {
        double pixel_bytes =
            (double)block->channels * (type_bytes(mapping->input) + type_bytes(mapping->output));
        workload = (struct workload){CHORE_SEARCH, (double)view_pixels * mapping->curve_count,
                                     .bytes = (double)view_pixels * pixel_bytes};
    }
    return dispatch(context, (struct call){run_map, block, (const void *)mappings, NULL, workload},
                    error);
}

static sparsehist_status run_tiles(const struct backend *backend, void *state,
                                   const struct call *call, sparsehist_error *error)
{
    return backend->count_tiles(state, call->job, call->block, error);
}

sparsehist_status dispatch_tiles(sparsehist_context *context, const struct tile_job *job,
                                 const struct block *block, sparsehist_error *error)
{
    return dispatch(context, (struct call){run_tiles, block, .job = job}, error);
}

static sparsehist_status run_pairs(const struct backend *backend, void *state,
                                   const struct call *call, sparsehist_error *error)
{
    return backend->pair(state, call->job, call->block, call->result, error);
}

/* `*memory` is NULL if it `is_optional` and would crowd the card. */
static sparsehist_status hold_on_card(sparsehist_context *context, uint64_t bytes, bool is_optional,
                                      uint8_t **memory, sparsehist_error *error)
{
    sparsehist_status status = context_open_cuda(context, error);
    if (!status)
        status = context->cuda->hold(context->cuda_state, bytes, is_optional, memory, error);
    context->card_was_full = status == SPARSEHIST_ERROR_MEMORY;
    return status;
}

sparsehist_status dispatch_pairs(sparsehist_context *context, struct pair_job *job,
                                 const struct block blocks[2], sparsehist_view *pairs,
                                 sparsehist_error *error)
{
    struct call call = {run_pairs, blocks, job, .result = &pairs->width};
    if (context->options.device != SPARSEHIST_DEVICE_CUDA && !is_on_card(&blocks[0]) &&
        !is_on_card(&blocks[1])) {
        pairs->data = job->pairs;
        return dispatch(context, call, error);
    }
    uint64_t bytes = (uint64_t)blocks->width * blocks->height * 2 * type_bytes(job->type);
    sparsehist_status status = hold_on_card(context, bytes, false, &job->pairs, error);
    pairs->data = job->pairs;
    pairs->memory = SPARSEHIST_MEMORY_CUDA;
    return status ? status : run_on_card(context, &call, error);
}

static sparsehist_status run_copy(const struct backend *backend, void *state,
                                  const struct call *call, sparsehist_error *error)
{
    return backend->copy(state, *(const sparsehist_type *)call->job, call->block, error);
}

static sparsehist_status copy_block(sparsehist_context *context, const struct block *block,
                                    void *type, sparsehist_error *error)
{
    return run_on_card(context, &(struct call){run_copy, block, .job = type}, error);
}

sparsehist_status dispatch_stage(sparsehist_context *context, sparsehist_view *given,
                                 struct view *view, sparsehist_error *error)
{
    uint64_t bytes;
    if (view->samples.is_on_card || view->pixels == 0 ||
        __builtin_mul_overflow(view->pixels,
                               (uint64_t)view->format.channels * type_bytes(given->type), &bytes))
        return SPARSEHIST_OK;
    uint8_t *memory = NULL;
    sparsehist_status status = hold_on_card(context, bytes, true, &memory, error);
    if (status || !memory)
        return status;

    struct view copy = *view;
    copy.samples = layout_without_gaps(view, memory);
    copy.samples.is_on_card = true;
    struct view samples = *view;
    samples.keeps_masked = false;
    status = for_each_block(context, context_walk(context, &samples, &copy, false), copy_block,
                            &view->format.type, error);
    *view = copy;
    *given = view_as_given(given, view);
    return status;
}
