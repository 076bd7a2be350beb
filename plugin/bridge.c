#include "bridge.h"

#include "mix.h"

/* ---- Counting ----------------------------------------------------------------------------- */

typedef struct count_job {
    strip_job base;
    sparsehist_operation operation;
    const sparsehist_curve_options *options;
    sparsehist_histogram *total;
} count_job;

static sparsehist_status count_strip(const strip_job *job, strip_worker *worker,
                                     const sparsehist_view *strip,
                                     const GeglRectangle *box G_GNUC_UNUSED)
{
    const count_job *self = (const count_job *)job;
    sparsehist_counter *counter = worker->state;
    if (!counter && sparsehist_counter_new_for_curve(worker->context, strip, self->operation,
                                                     self->options, &counter, &worker->error))
        return worker->error.status;
    worker->state = counter;
    return sparsehist_counter_add(counter, strip, &worker->error);
}

static sparsehist_status add_to_histogram(strip_job *job, strip_worker *worker)
{
    count_job *self = (count_job *)job;
    sparsehist_histogram *before = self->total;
    sparsehist_histogram *part;
    sparsehist_status status = sparsehist_counter_finish(worker->state, &part, &worker->error);
    sparsehist_counter_free(worker->state);

    self->total = part;
    if (before && part) {
        status = sparsehist_merge(before, part, &self->total, &worker->error);
        sparsehist_histogram_free(part);
    }
    sparsehist_histogram_free(before);
    return status;
}

sparsehist_status bridge_count(sparsehist_context *cuda, const image_source *source,
                               sparsehist_operation operation,
                               const sparsehist_curve_options *options,
                               sparsehist_histogram **histogram, sparsehist_error *error)
{
    count_job job = {{"counted", count_strip, add_to_histogram}, operation, options, NULL};
    if (strips_run(&job.base, source, cuda, error))
        g_clear_pointer(&job.total, sparsehist_histogram_free);
    *histogram = job.total;
    return error->status;
}

/* ---- Counting CLAHE's tiles --------------------------------------------------------------- */

typedef struct tile_job {
    strip_job base;
    const tiler_recipe *recipe;
    GeglRectangle page;
    sparsehist_tiler *total;
} tile_job;

sparsehist_status tiler_from_recipe(sparsehist_context *context, const tiler_recipe *recipe,
                                    sparsehist_tiler **tiler, sparsehist_error *error)
{
    return sparsehist_tiler_new(context, recipe->histogram, &recipe->page, &recipe->clahe,
                                recipe->options, tiler, error);
}

static sparsehist_status count_strip_in_tiles(const strip_job *job, strip_worker *worker,
                                              const sparsehist_view *strip,
                                              const GeglRectangle *box)
{
    const tile_job *self = (const tile_job *)job;
    sparsehist_tiler *tiler = worker->state;
    if (!tiler && tiler_from_recipe(worker->context, self->recipe, &tiler, &worker->error))
        return worker->error.status;
    worker->state = tiler;
    return sparsehist_tiler_add(tiler, strip, (uint64_t)(box->x - self->page.x),
                                (uint64_t)(box->y - self->page.y), &worker->error);
}

static sparsehist_status add_to_tiles(strip_job *job, strip_worker *worker)
{
    const sparsehist_status status =
        sparsehist_tiler_merge(((tile_job *)job)->total, worker->state, &worker->error);
    sparsehist_tiler_free(worker->state);
    return status;
}

sparsehist_status bridge_count_tiles(sparsehist_context *cuda, const image_source *source,
                                     const tiler_recipe *recipe, sparsehist_tiler **tiler,
                                     sparsehist_error *error)
{
    if (tiler_from_recipe(NULL, recipe, tiler, error))
        return error->status;
    tile_job job = {{"tiled", count_strip_in_tiles, add_to_tiles}, recipe, source->box, *tiler};
    if (strips_run(&job.base, source, cuda, error))
        g_clear_pointer(tiler, sparsehist_tiler_free);
    return error->status;
}

/* ---- Applying a curve --------------------------------------------------------------------- */

typedef struct apply_job {
    strip_job base;
    const image_source *source;
    const curve_use *use;
} apply_job;

static sparsehist_status map_strip(const strip_job *job, strip_worker *worker,
                                   const sparsehist_view *strip, const GeglRectangle *box)
{
    const image_source *source = ((const apply_job *)job)->source;
    const curve_use *use = ((const apply_job *)job)->use;
    const size_t samples = strip->width * strip->height * strip->channels;
    const gboolean mixes = use->amount < 1;
    sparsehist_view result = *strip;
    if (mixes)
        result.data = g_malloc_n(samples, sparsehist_type_size(strip->type));

    const sparsehist_status status = sparsehist_apply_at(
        worker->context, use->curve, strip, &result, (uint64_t)(box->x - use->page.x),
        (uint64_t)(box->y - use->page.y), &worker->error);
    if (!status && mixes)
        mix_samples(strip->type, strip->data, result.data, samples, use->amount);
    if (!status)
        gegl_buffer_set(use->destination, box, source->level, source->format, strip->data,
                        GEGL_AUTO_ROWSTRIDE);
    if (mixes)
        g_free(result.data);
    return status;
}

sparsehist_status bridge_apply(sparsehist_context *cuda, const image_source *source,
                               const curve_use *use, sparsehist_error *error)
{
    apply_job job = {{"mapped", map_strip, NULL}, source, use};
    return strips_run(&job.base, source, cuda, error);
}
