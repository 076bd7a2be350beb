/* The calls on one view: a transform's loop, for the whole view or for each image of a batch. A
 * small image can fill neither several threads nor a GPU, so small images run side by side. */
#include "backend/dispatch.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/thread.h"
#include "curve/tiler.h"
#include "transform/options.h"
#include "transform/transform.h"

#include <inttypes.h>
#include <stdatomic.h>

#define MAX_SMALL_PAGE ((uint64_t)1 << 22) /* pixels */
#define MIN_SAMPLES_PER_WORKER ((uint64_t)1 << 19)

/* The histograms and curves of all pages that go to a GPU together are held at once. */
#define MAX_BYTES_PER_BLOCK ((uint64_t)1 << 29)
#define BYTES_PER_ENTRY 24

/* A view, as it was given and as it was read. */
struct operand {
    sparsehist_view given;
    struct view view;
};

struct call {
    sparsehist_context *context;
    struct curve_spec spec;
    const sparsehist_histogram *histogram; /* the caller's, or NULL */
    struct operand source;
    struct operand destination;

    /* For a batch. */
    uint64_t pages;
    atomic_uint_fast64_t next_page;
    pthread_mutex_t lock; /* guards the rest */
    uint64_t failed_page; /* the first; `pages` if none has */
    sparsehist_error failure;
};

static sparsehist_view page_of(const struct operand *operand, uint64_t page)
{
    struct view part = view_page(&operand->view, page);
    return view_as_given(&operand->given, &part);
}

/* What progress counts. */
static uint64_t work_of(const struct call *call, uint64_t pixels)
{
    return saturating_product(pixels, transform_passes(&call->spec, call->histogram));
}

static sparsehist_status run_passes(sparsehist_transform *transform, sparsehist_pass pass,
                                    const sparsehist_view *source, sparsehist_error *error)
{
    sparsehist_status status = SPARSEHIST_OK;
    while (!status && sparsehist_transform_next_pass(transform) == pass) {
        status = sparsehist_transform_add(transform, source, 0, 0, error);
        if (!status)
            status = sparsehist_transform_end_pass(transform, error);
    }
    return status;
}

/* One image, which is `source`: the whole view, or its page `first`. */
static sparsehist_status run_image(const struct call *call, sparsehist_context *context,
                                   const sparsehist_view *source,
                                   const sparsehist_view *destination, uint64_t first,
                                   sparsehist_error *error)
{
    sparsehist_transform *transform;
    sparsehist_status status =
        transform_new(context, &call->spec, source, call->histogram, 1, &transform, error);
    if (!status)
        status = run_passes(transform, SPARSEHIST_PASS_IMAGE, source, error);
    bool is_by_page = call->spec.kind->tiles && call->source.view.pixels > 0;
    uint64_t end = first + (is_by_page ? max_u64(source->pages, 1) : 1);
    for (uint64_t page = first; !status && page < end; page++) {
        sparsehist_view from = is_by_page ? page_of(&call->source, page) : *source;
        sparsehist_view to = is_by_page ? page_of(&call->destination, page) : *destination;
        transform->is_last_page = page + 1 == end;
        status = sparsehist_transform_start_page(transform, from.width, from.height, error);
        if (!status)
            status = run_passes(transform, SPARSEHIST_PASS_PAGE, &from, error);
        if (!status)
            status = sparsehist_transform_apply(transform, &from, &to, 0, 0, error);
    }
    sparsehist_transform_free(transform);
    return status;
}

static void note_failure(struct call *call, uint64_t page, const sparsehist_error *error)
{
    atomic_store(&call->next_page, call->pages);
    pthread_mutex_lock(&call->lock);
    if (page < call->failed_page) {
        call->failed_page = page;
        call->failure = *error;
    }
    pthread_mutex_unlock(&call->lock);
}

/* ---- A batch on the CPU: an image for each thread ---- */

static void work(void *shared, uint32_t worker)
{
    struct call *call = shared;
    sparsehist_context *context = call->context;
    /* A helper that cannot start leaves its share to the others. */
    if (worker > 0 && context_new_helper(call->context, &context))
        return;
    for (uint64_t page; (page = atomic_fetch_add(&call->next_page, 1)) < call->pages;) {
        context->call.before = work_of(call, call->source.view.pixels / call->pages * page);
        sparsehist_view from = page_of(&call->source, page);
        sparsehist_view to = page_of(&call->destination, page);
        sparsehist_error error;
        if (run_image(call, context, &from, &to, page, &error))
            note_failure(call, page, &error);
    }
    if (worker > 0)
        sparsehist_context_free(context);
}

static void run_on_threads(struct call *call)
{
    const struct view *view = &call->source.view;
    uint32_t threads = call->context->cpu.threads;
    uint32_t workers = workers_for((uint32_t)min_u64(call->pages, threads),
                                   view->pixels * view->format.channels, MIN_SAMPLES_PER_WORKER);
    if (view->pixels / call->pages > MAX_SMALL_PAGE)
        workers = 1;
    call->context->cpu.threads = workers > 1 ? 1 : threads;
    run_in_parallel(workers, work, call);
    call->context->cpu.threads = threads;
}

/* ---- A batch on a GPU: many images in each launch ---- */

/* Whole pages as one block. `destination` may be NULL. */
static struct block block_of_pages(const struct call *call, const struct operand *destination,
                                   uint64_t first, uint32_t count)
{
    struct view from = view_page(&call->source.view, first);
    struct view to = destination ? view_page(&destination->view, first) : (struct view){0};
    struct block_iterator blocks = block_iterator_new(
        &from, destination ? &to : NULL, BLOCK_MAX_PIXELS, call->spec.kind->tiles != NULL);
    struct block block;
    block_iterator_next(&blocks, &block);
    block.pages = count;
    block.source.page_stride = from.samples.strides[2];
    block.mask.page_stride = from.mask.strides[2];
    block.destination.page_stride = to.samples.strides[2];
    return block;
}

/* Says in `*failed` which page is to blame, if one is. */
static sparsehist_status run_block(const struct call *call, uint64_t first, uint32_t count,
                                   uint64_t *failed, sparsehist_error *error)
{
    struct block counted = block_of_pages(call, NULL, first, count);
    struct block applied = block_of_pages(call, &call->destination, first, count);
    sparsehist_transform *transform;
    sparsehist_status status = transform_new(call->context, &call->spec, &call->source.given, NULL,
                                             count, &transform, error);
    while (!status && sparsehist_transform_next_pass(transform)) {
        status = transform_add_block(transform, &counted, error);
        if (!status)
            status = sparsehist_transform_end_pass(transform, error);
    }
    if (!status)
        status = transform_apply_block(transform, &applied, error);
    *failed = first + (transform ? transform->failed_image : 0);
    sparsehist_transform_free(transform);
    return status;
}

static uint64_t max_pages_per_block(const struct call *call, uint64_t page_pixels)
{
    const struct format *format = &call->spec.format;
    const uint64_t *extents = call->source.view.extents;
    uint64_t limit = min_u64(call->context->options.block_pixels / page_pixels, BLOCK_MAX_PAGES);
    if (limit == 0)
        return 0;
    uint64_t entries =
        type_bits(format->type) <= 16 ? type_last_key(format->type) + 1 : page_pixels;
    struct tile_grid grid;
    if (call->spec.kind->tiles && !tile_grid_for(&call->spec, extents[0], extents[1], &grid, NULL))
        entries += (grid.x.tiles + 1ULL) * (grid.y.tiles + 1ULL) * grid.bins;
    return min_u64(limit, MAX_BYTES_PER_BLOCK / (entries * format->channels * BYTES_PER_ENTRY));
}

/* Leaves to work() the pages that cannot share a block. */
static void run_on_gpu(struct call *call)
{
    sparsehist_context *context = call->context;
    uint64_t page_pixels = call->source.view.pixels / call->pages;
    uint64_t limit = max_pages_per_block(call, page_pixels);
    uint64_t first = 0;
    uint64_t failed = 0;
    sparsehist_error error;
    sparsehist_status status = SPARSEHIST_OK;
    while (!status && limit > 1 && first < call->pages) {
        uint32_t count = (uint32_t)min_u64(call->pages - first, limit);
        context->gpu_was_full = false;
        status = run_block(call, first, count, &failed, &error);
        if (context->gpu_was_full) {
            status = SPARSEHIST_OK;
            limit = count / 2;
        } else if (!status) {
            first += count;
            uint64_t done = work_of(call, count * page_pixels);
            status = context_tell_progress(context, done, done, &error);
        }
    }
    call->next_page = first;
    if (status)
        note_failure(call, failed, &error);
    work(call, 0);
}

/* ---- The calls ---- */

static sparsehist_status run(struct call *call, sparsehist_scope scope, sparsehist_error *error)
{
    sparsehist_context *context = call->context;
    struct operand *source = &call->source;
    bool is_on_gpu = context_requires_cuda(context, &source->view, &call->destination.view);
    sparsehist_status status = SPARSEHIST_OK;
    if (is_on_gpu && transform_passes(&call->spec, call->histogram) > 1) {
        context->call.is_preparing = true;
        status = dispatch_stage(context, &source->given, &source->view, error);
        context->call.is_preparing = false;
    }
    if (status)
        return status;
    call->pages = call->failed_page = source->view.extents[2];
    if (scope == SPARSEHIST_SCOPE_VIEW || call->histogram || source->view.pixels == 0 ||
        call->pages == 1)
        return run_image(call, context, &source->given, &call->destination.given, 0, error);
    if (is_on_gpu)
        run_on_gpu(call);
    else
        run_on_threads(call);
    if (call->failure.status == SPARSEHIST_ERROR_NEGATIVE)
        return FAIL(error, SPARSEHIST_ERROR_NEGATIVE, "at index %" PRIu64 ": %s", call->failed_page,
                    call->failure.message);
    return error_forward(error, &call->failure);
}

static sparsehist_status read_operands(const sparsehist_view *source,
                                       const sparsehist_view *destination, struct call *call,
                                       sparsehist_error *error)
{
    sparsehist_status status = view_read(source, &call->source.view, error);
    if (!status)
        status =
            view_read_destination(destination, &call->source.view, &call->destination.view, error);
    if (!status)
        status = SIZED_READ(sparsehist_view, mask_memory, source, &call->source.given, error);
    if (!status)
        status =
            SIZED_READ(sparsehist_view, mask_memory, destination, &call->destination.given, error);
    call->source.given.size = call->destination.given.size = sizeof(sparsehist_view);
    return status;
}

sparsehist_status sparsehist_transform_view(sparsehist_context *context,
                                            const sparsehist_view *source,
                                            const sparsehist_view *destination,
                                            const sparsehist_transform_options *options,
                                            sparsehist_error *error)
{
    struct call call = {context, .lock = PTHREAD_MUTEX_INITIALIZER};
    sparsehist_transform_options given;
    sparsehist_curve_options curve;
    sparsehist_status status = read_operands(source, destination, &call, error);
    if (!status)
        status = transform_options_read(options, &given, error);
    if (!status)
        status = curve_options_read(given.curve, &curve, error);
    if (status)
        return status;
    if (curve.output_type && curve.output_type != destination->type)
        return FAIL_MISMATCH(error, "output_type is not the destination's type, %s",
                             sparsehist_type_name(destination->type));
    curve.output_type = destination->type;
    given.curve = &curve;
    call.histogram = given.histogram;

    sparsehist_error ignored;
    sparsehist_context *own_context = NULL;
    status = curve_spec_read(&given, source, &call.spec, error);
    if (!status)
        status = context_or_default(&call.context, &own_context, error);
    if (!status) {
        struct call_progress *progress = &call.context->call;
        *progress = (struct call_progress){.total = work_of(&call, call.source.view.pixels)};
        status = run(&call, curve.scope, error ? error : &ignored);
        /* Other threads may have done the last pages. */
        uint64_t untold = progress->total - progress->before;
        if (!status && untold > 0)
            status = context_tell_progress(call.context, untold, untold, error);
        *progress = (struct call_progress){0};
    }
    sparsehist_context_free(own_context);
    curve_spec_free(&call.spec);
    return status;
}

sparsehist_status sparsehist_equalize(sparsehist_context *context, const sparsehist_view *source,
                                      const sparsehist_view *destination,
                                      const sparsehist_curve_options *options,
                                      sparsehist_error *error)
{
    sparsehist_transform_options all = {sizeof all, SPARSEHIST_OPERATION_EQUALIZE,
                                        .curve = options};
    return sparsehist_transform_view(context, source, destination, &all, error);
}

sparsehist_status sparsehist_stretch(sparsehist_context *context, const sparsehist_view *source,
                                     const sparsehist_view *destination,
                                     const sparsehist_range *range,
                                     const sparsehist_curve_options *options,
                                     sparsehist_error *error)
{
    sparsehist_transform_options all = {sizeof all, SPARSEHIST_OPERATION_STRETCH, options,
                                        .range = range};
    return sparsehist_transform_view(context, source, destination, &all, error);
}

sparsehist_status sparsehist_match(sparsehist_context *context, const sparsehist_view *source,
                                   const sparsehist_view *destination,
                                   const sparsehist_histogram *reference,
                                   const sparsehist_curve_options *options, sparsehist_error *error)
{
    sparsehist_transform_options all = {sizeof all, SPARSEHIST_OPERATION_MATCH, options,
                                        .reference = reference};
    return sparsehist_transform_view(context, source, destination, &all, error);
}

sparsehist_status sparsehist_clahe(sparsehist_context *context, const sparsehist_view *source,
                                   const sparsehist_view *destination,
                                   const sparsehist_clahe_options *clahe,
                                   const sparsehist_curve_options *options, sparsehist_error *error)
{
    sparsehist_transform_options all = {sizeof all, SPARSEHIST_OPERATION_CLAHE, options,
                                        .clahe = clahe};
    return sparsehist_transform_view(context, source, destination, &all, error);
}
