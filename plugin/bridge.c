#include "bridge.h"

#include "format.h"

enum {
    STRIP_PIXELS = 1 << 18,  /* the most that a thread holds at once, unless one row is longer */
    THREAD_PIXELS = 1 << 15, /* the least that is worth waking a thread for */
};

/* ---- Strips ------------------------------------------------------------------------------- */

typedef struct strip_reader {
    const buffer_area *source;
    GeglRectangle rest; /* not yet read */
    GeglRectangle box;  /* of the current strip */
    sparsehist_view view;
} strip_reader;

static void strip_reader_clear(strip_reader *strip)
{
    g_free(strip->view.data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(strip_reader, strip_reader_clear)

static strip_reader strips_of(const buffer_area *source, const GeglRectangle *part)
{
    strip_reader strip = {.source = source, .rest = *part, .box = *part};
    strip.box.height = CLAMP(STRIP_PIXELS / part->width, 1, part->height);
    strip.view = view_of_format(source->format);
    strip.view.width = (uint64_t)part->width;
    strip.view.data = g_malloc_n((gsize)strip.box.width * strip.box.height,
                                 babl_format_get_bytes_per_pixel(source->format));
    return strip;
}

static gboolean read_next(strip_reader *strip)
{
    if (strip->rest.height == 0)
        return FALSE;
    strip->box.y = strip->rest.y;
    strip->box.height = MIN(strip->box.height, strip->rest.height);
    strip->view.height = (uint64_t)strip->box.height;
    strip->rest.y += strip->box.height;
    strip->rest.height -= strip->box.height;

    const buffer_area *source = strip->source;
    gegl_buffer_get(source->buffer, &strip->box, 1.0 / (1 << source->level), source->format,
                    strip->view.data, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
    return TRUE;
}

/* ---- Sharing an area between threads ------------------------------------------------------ */

typedef struct job job;

struct job {
    sparsehist_status (*work)(job *self, sparsehist_context *context, const GeglRectangle *part,
                              sparsehist_error *error);
    const buffer_area *source;
    GMutex lock; /* guards all that the threads write */
    sparsehist_error failure;
};

static void work_on_cpu(const GeglRectangle *part, gpointer data)
{
    static const sparsehist_context_options one_thread = {
        .size = sizeof one_thread, .device = SPARSEHIST_DEVICE_CPU, .threads = 1};
    job *self = data;
    g_autoptr(sparsehist_context) context = NULL;
    sparsehist_error error;

    if (sparsehist_context_new(&one_thread, &context, &error) == SPARSEHIST_OK &&
        self->work(self, context, part, &error) == SPARSEHIST_OK)
        return;
    g_mutex_lock(&self->lock);
    self->failure = error;
    g_mutex_unlock(&self->lock);
}

/* The pixels of the area's mipmap level that its box touches. */
static GeglRectangle box_at_level(const buffer_area *area)
{
    const GeglRectangle *box = &area->box;
    const int left = box->x >> area->level;
    const int top = box->y >> area->level;
    const int right = (box->x + box->width - 1) >> area->level;
    const int bottom = (box->y + box->height - 1) >> area->level;
    return (GeglRectangle){left, top, right - left + 1, bottom - top + 1};
}

static sparsehist_status run(job *self, sparsehist_context *cuda, sparsehist_error *error)
{
    const GeglRectangle box = box_at_level(self->source);

    g_mutex_init(&self->lock);
    if (cuda)
        self->failure.status = self->work(self, cuda, &box, &self->failure);
    else
        gegl_parallel_distribute_area(&box, THREAD_PIXELS, GEGL_SPLIT_STRATEGY_HORIZONTAL,
                                      work_on_cpu, self);
    g_mutex_clear(&self->lock);
    *error = self->failure;
    return error->status;
}

static void log_device(const char *deed, const GeglRectangle *part, sparsehist_context *context)
{
    g_debug("%s %dx%d on %s", deed, part->width, part->height,
            sparsehist_context_report(context)->device);
}

/* ---- Counting ----------------------------------------------------------------------------- */

typedef struct count_job {
    job base;
    const sparsehist_curve_options *options;
    sparsehist_histogram *total;
} count_job;

/* Takes over `part`. */
static sparsehist_status add_to_total(count_job *self, sparsehist_histogram *part,
                                      sparsehist_error *error)
{
    sparsehist_status status = SPARSEHIST_OK;

    g_mutex_lock(&self->base.lock);
    sparsehist_histogram *before = self->total;
    if (before) {
        status = sparsehist_merge(before, part, &self->total, error);
        sparsehist_histogram_free(before);
        sparsehist_histogram_free(part);
    } else {
        self->total = part;
    }
    g_mutex_unlock(&self->base.lock);
    return status;
}

static sparsehist_status count_part(job *base, sparsehist_context *context,
                                    const GeglRectangle *part, sparsehist_error *error)
{
    count_job *self = (count_job *)base;
    g_auto(strip_reader) strip = strips_of(base->source, part);
    g_autoptr(sparsehist_counter) counter = NULL;
    sparsehist_histogram *histogram = NULL;

    if (sparsehist_counter_new_for_curve(context, &strip.view, self->options, &counter, error))
        return error->status;
    while (read_next(&strip))
        if (sparsehist_counter_add(counter, &strip.view, error))
            return error->status;
    if (sparsehist_counter_finish(counter, &histogram, error))
        return error->status;
    log_device("counted", part, context);
    return add_to_total(self, histogram, error);
}

sparsehist_status bridge_count(sparsehist_context *cuda, const buffer_area *source,
                               const sparsehist_curve_options *options,
                               sparsehist_histogram **histogram, sparsehist_error *error)
{
    count_job count = {.base = {.work = count_part, .source = source}, .options = options};
    const sparsehist_status status = run(&count.base, cuda, error);
    if (status != SPARSEHIST_OK)
        g_clear_pointer(&count.total, sparsehist_histogram_free);
    *histogram = count.total;
    return status;
}

/* ---- Applying a curve --------------------------------------------------------------------- */

typedef struct apply_job {
    job base;
    const sparsehist_curve *curve;
    GeglBuffer *destination;
} apply_job;

static sparsehist_status apply_part(job *base, sparsehist_context *context,
                                    const GeglRectangle *part, sparsehist_error *error)
{
    const apply_job *self = (apply_job *)base;
    g_auto(strip_reader) strip = strips_of(base->source, part);

    while (read_next(&strip)) {
        if (sparsehist_apply(context, self->curve, &strip.view, &strip.view, error))
            return error->status;
        gegl_buffer_set(self->destination, &strip.box, base->source->level, base->source->format,
                        strip.view.data, GEGL_AUTO_ROWSTRIDE);
    }
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): clang 14 does not see that g_auto frees the strip
    log_device("mapped", part, context);
    return SPARSEHIST_OK;
}

sparsehist_status bridge_apply(sparsehist_context *cuda, const buffer_area *source,
                               const sparsehist_curve *curve, GeglBuffer *destination,
                               sparsehist_error *error)
{
    apply_job apply = {{.work = apply_part, .source = source}, curve, destination};
    return run(&apply.base, cuda, error);
}
