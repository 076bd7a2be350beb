#include "backend/dispatch.h"

#include "backend/counts.h"
#include "base/error.h"

/* Under DEVICE_AUTO, a GPU with no room for this many pixels is left alone. */
#define MIN_WORTHWHILE_BLOCK ((uint32_t)1 << 20)

struct block_iterator context_blocks(const sparsehist_context *context, const struct view *source,
                                     const struct view *destination, bool keeps_axes)
{
    return block_iterator_new(source, destination, context->options.block_pixels, keeps_axes);
}

sparsehist_status for_each_block(sparsehist_context *context, struct block_iterator iterator,
                                 uint64_t x, uint64_t y, block_task task, void *data,
                                 sparsehist_error *error)
{
    sparsehist_status status = SPARSEHIST_OK;
    for (struct block block; !status && block_iterator_next(&iterator, &block);) {
        context->gpu_was_full = false;
        block.x += x;
        block.y += y;
        sparsehist_error failure;
        status = task(context, &block, data, &failure);
        if (!status)
            status = context_tell_progress(context, iterator.done, iterator.total, error);
        else if (context->gpu_was_full && block_iterator_retreat(&iterator, &block))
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

static bool requires_gpu(const sparsehist_context *context, const struct block *block)
{
    return context->options.device == SPARSEHIST_DEVICE_CUDA || block->source.is_on_gpu ||
           block->mask.is_on_gpu || block->destination.is_on_gpu;
}

/* The back end that makes one call. */
struct target {
    const struct backend *backend;
    void *state;
    bool is_optional; /* the GPU, from which the CPU can take over */
};

static sparsehist_status choose_gpu(sparsehist_context *context, struct target *target,
                                    sparsehist_error *error)
{
    sparsehist_status status = context_open_cuda(context, error);
    if (status)
        return status;
    context->report.device = context->cuda_name;
    context->cuda->set_stream(context->cuda_state, context->stream);
    *target = (struct target){&context->cuda->backend, context->cuda_state, false};
    return SPARSEHIST_OK;
}

static sparsehist_status choose(sparsehist_context *context, bool needs_gpu,
                                struct workload workload, struct target *target,
                                sparsehist_error *error)
{
    if (needs_gpu)
        return choose_gpu(context, target, error);
    workload.threads = context->cpu.threads;
    workload.has_started = context->cuda != NULL;
    if (context->options.device == SPARSEHIST_DEVICE_AUTO && !context->fallback.status &&
        is_faster_on_gpu(workload) && !choose_gpu(context, target, &context->fallback)) {
        target->is_optional = true;
        return SPARSEHIST_OK;
    }
    context->report.device = "cpu";
    *target = (struct target){&cpu_backend, &context->cpu, false};
    return SPARSEHIST_OK;
}

/* Notes how a call ended. True if it is to be made again, which will then be on the CPU. */
static bool falls_back(sparsehist_context *context, struct target target, const struct block *block,
                       sparsehist_status status, const sparsehist_error *error)
{
    context->gpu_was_full = status == SPARSEHIST_ERROR_MEMORY && target.backend != &cpu_backend;
    if (!status || !target.is_optional ||
        (context->gpu_was_full && block->width * block->height > MIN_WORTHWHILE_BLOCK))
        return false;
    context->fallback = *error;
    context->gpu_was_full = false;
    if (context->resident_count == 0)
        context_close_cuda(context);
    return true;
}

static void free_host_part(const struct histogram_handle *histogram, size_t count)
{
    for (size_t i = 0; i < count; i++)
        key_counts_free(&histogram->hists[i]);
}

sparsehist_status dispatch_count(sparsehist_context *context, struct count_job job,
                                 const struct block *block, uint64_t view_pixels,
                                 struct histogram_handle *histogram, bool *has_stayed,
                                 sparsehist_error *error)
{
    static const char *const method_names[] = {"table", "sort", "paper"};
    struct workload workload = {key_bits(job.specs) <= MAX_TABLE_BITS ? STAGE_TABLE
                                : type_is_float(job.specs->type)      ? STAGE_SORT_FLOATS
                                                                      : STAGE_SORT,
                                (double)view_pixels * job.spec_count,
                                .bytes = (double)view_pixels * block->channels *
                                         type_bytes(job.specs->type)};
    bool was_resident = histogram->resident;
    job.may_stay &= requires_gpu(context, block);
    enum method method = METHOD_TABLE;
    struct target target;
    sparsehist_status status;
    do {
        status = choose(context, requires_gpu(context, block), workload, &target, error);
        if (status)
            return status;
        status = target.backend->count(target.state, &job, block, histogram, &method, error);
        free_host_part(histogram, status ? (size_t)job.spec_count * block->pages : 0);
    } while (falls_back(context, target, block, status, error));
    context->resident_count += histogram->resident && !was_resident;
    context->report.algorithm = method_names[method];
    *has_stayed = job.may_stay && histogram->resident;
    return status;
}

sparsehist_status dispatch_read(sparsehist_context *context, const struct count_job *job,
                                uint32_t pages, const struct histogram_handle *histogram,
                                sparsehist_error *error)
{
    sparsehist_status status =
        context->cuda->read(context->cuda_state, job, pages, histogram, error);
    free_host_part(histogram, status ? (size_t)job->spec_count * pages : 0);
    return status;
}

sparsehist_status dispatch_build(sparsehist_context *context, const struct build_job *job,
                                 const struct resident *histogram, struct resident **curves,
                                 sparsehist_error *error)
{
    sparsehist_status status =
        context->cuda->build(context->cuda_state, job, histogram, curves, error);
    context->resident_count += *curves != NULL;
    context->gpu_was_full = status == SPARSEHIST_ERROR_MEMORY;
    return status;
}

void dispatch_release(sparsehist_context *context, struct resident **resident)
{
    if (*resident) {
        context->cuda->release(*resident);
        context->resident_count--;
    }
    *resident = NULL;
}

sparsehist_status dispatch_apply(sparsehist_context *context, struct curve_handle curves,
                                 const struct block *block, uint64_t view_pixels,
                                 sparsehist_error *error)
{
    const struct mapping *mapping = curves.mappings[0];
    struct workload workload = {.stage = STAGE_TABLE};
    /* In place, the CPU could not redo a block that the GPU had half written. */
    if (mapping->curves->form == CURVE_STEPS && block->source.data != block->destination.data) {
        double pixel_bytes =
            (double)block->channels * (type_bytes(mapping->input) + type_bytes(mapping->output));
        workload = (struct workload){STAGE_SEARCH, (double)view_pixels * mapping->curve_count,
                                     .bytes = (double)view_pixels * pixel_bytes};
    }
    bool needs_gpu = curves.resident || requires_gpu(context, block);
    struct target target;
    sparsehist_status status;
    do {
        status = choose(context, needs_gpu, workload, &target, error);
        if (status)
            return status;
        status = target.backend->apply(target.state, curves, block, error);
    } while (falls_back(context, target, block, status, error));
    return status;
}

sparsehist_status dispatch_tiles(sparsehist_context *context, const struct tile_job *job,
                                 const struct block *block, sparsehist_error *error)
{
    struct target target;
    sparsehist_status status =
        choose(context, requires_gpu(context, block), (struct workload){0}, &target, error);
    if (status)
        return status;
    status = target.backend->count_tiles(target.state, job, block, error);
    falls_back(context, target, block, status, error);
    return status;
}

/* `*memory` is NULL if it `is_optional` and would crowd the GPU. */
static sparsehist_status hold_on_gpu(sparsehist_context *context, uint64_t bytes, bool is_optional,
                                     uint8_t **memory, sparsehist_error *error)
{
    sparsehist_status status = context_open_cuda(context, error);
    if (!status)
        status = context->cuda->hold(context->cuda_state, bytes, is_optional, memory, error);
    context->gpu_was_full = status == SPARSEHIST_ERROR_MEMORY;
    return status;
}

sparsehist_status dispatch_pairs(sparsehist_context *context, struct pair_job *job,
                                 const struct block blocks[2], sparsehist_view *pairs,
                                 sparsehist_error *error)
{
    bool needs_gpu = requires_gpu(context, &blocks[0]) || requires_gpu(context, &blocks[1]);
    uint64_t bytes = (uint64_t)blocks->width * blocks->height * 2 * type_bytes(job->type);
    struct target target;
    sparsehist_status status =
        needs_gpu ? hold_on_gpu(context, bytes, false, &job->pairs, error) : SPARSEHIST_OK;
    if (!status)
        status = choose(context, needs_gpu, (struct workload){0}, &target, error);
    if (status)
        return status;
    pairs->data = job->pairs;
    pairs->memory = needs_gpu ? SPARSEHIST_MEMORY_CUDA : SPARSEHIST_MEMORY_HOST;
    status = target.backend->pair(target.state, job, blocks, &pairs->width, error);
    falls_back(context, target, blocks, status, error);
    return status;
}

static sparsehist_status copy_block(sparsehist_context *context, const struct block *block,
                                    void *type, sparsehist_error *error)
{
    context->cuda->set_stream(context->cuda_state, context->stream);
    sparsehist_status status =
        context->cuda->copy(context->cuda_state, *(sparsehist_type *)type, block, error);
    context->gpu_was_full = status == SPARSEHIST_ERROR_MEMORY;
    return status;
}

sparsehist_status dispatch_stage(sparsehist_context *context, sparsehist_view *given,
                                 struct view *view, sparsehist_error *error)
{
    uint64_t bytes;
    if (view->samples.is_on_gpu || view->pixels == 0 ||
        __builtin_mul_overflow(view->pixels,
                               (uint64_t)view->format.channels * type_bytes(given->type), &bytes))
        return SPARSEHIST_OK;
    uint8_t *memory = NULL;
    sparsehist_status status = hold_on_gpu(context, bytes, true, &memory, error);
    if (status || !memory)
        return status;

    struct view copy = *view;
    copy.samples = layout_without_gaps(view, memory);
    copy.samples.is_on_gpu = true;
    struct view samples = *view;
    samples.keeps_masked = false;
    status = for_each_block(context, context_blocks(context, &samples, &copy, false), 0, 0,
                            copy_block, &view->format.type, error);
    *view = copy;
    *given = view_as_given(given, view);
    return status;
}
