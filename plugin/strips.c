#include "strips.h"

#include "format.h"

enum {
    BAND_PIXELS = 1 << 22,   /* that upstream nodes render at once, for all threads */
    STRIP_PIXELS = 1 << 18,  /* that one thread holds at once */
    THREAD_PIXELS = 1 << 15, /* the least that is worth waking a thread for */
    TILE_SIDE = 128,         /* GEGL's tiles are this size, or divide it */
};

typedef struct crew {
    const strip_job *job;
    const image_source *source;
    strip_worker *workers;
    int size;

    GeglBuffer *buffer;
    GeglRectangle band;
    gint next_strip; /* atomic */
} crew;

/* Pieces of about `pixels` that share no tile, so that threads neither wait for one nor copy it. */
typedef struct grid {
    GeglRectangle box;
    GeglRectangle first; /* may reach outside the box */
    int columns;
    int count;
} grid;

static grid grid_over(const GeglRectangle *box, int pixels)
{
    GeglRectangle first = {box->x & -TILE_SIDE, box->y & -TILE_SIDE, 0, 0};
    const int width = box->x + box->width - first.x;
    const int height = box->y + box->height - first.y;
    first.width = MIN(width, pixels / TILE_SIDE);
    first.height = pixels / MAX(first.width, TILE_SIDE) & -TILE_SIDE;
    const int columns = (width - 1) / first.width + 1;
    return (grid){*box, first, columns, columns * ((height - 1) / first.height + 1)};
}

static GeglRectangle piece_of(const grid *pieces, int index)
{
    GeglRectangle piece = pieces->first;
    piece.x += index % pieces->columns * piece.width;
    piece.y += index / pieces->columns * piece.height;
    gegl_rectangle_intersect(&piece, &piece, &pieces->box);
    return piece;
}

static void work(gint index, gint threads G_GNUC_UNUSED, gpointer data)
{
    static const sparsehist_context_options one_thread = {
        .size = sizeof one_thread, .device = SPARSEHIST_DEVICE_CPU, .threads = 1};
    crew *self = data;
    strip_worker *worker = &self->workers[index];
    if (!worker->context && sparsehist_context_new(&one_thread, &worker->context, &worker->error))
        return;

    const image_source *source = self->source;
    const grid strips = grid_over(&self->band, STRIP_PIXELS);
    sparsehist_view view = view_of_format(source->format);
    view.data = g_malloc_n(STRIP_PIXELS, babl_format_get_bytes_per_pixel(source->format));
    for (int i; (i = g_atomic_int_add(&self->next_strip, 1)) < strips.count;) {
        const GeglRectangle box = piece_of(&strips, i);
        view.width = (uint64_t)box.width;
        view.height = (uint64_t)box.height;
        gegl_buffer_get(self->buffer, &box, 1.0 / (1 << source->level), source->format, view.data,
                        GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
        if (self->job->visit(self->job, worker, &view, &box))
            break;
        g_debug("%s %dx%d on %s", self->job->deed, box.width, box.height,
                sparsehist_context_report(worker->context)->device);
    }
    g_free(view.data);
}

static gboolean work_through(crew *self, GeglBuffer *buffer, GeglRectangle band)
{
    self->buffer = buffer;
    self->band = band;
    self->next_strip = 0;
    const gint64 worthwhile = (gint64)band.width * band.height / THREAD_PIXELS;
    gegl_parallel_distribute((gint)CLAMP(worthwhile, 1, self->size), work, self);

    for (int i = 0; i < self->size; i++)
        if (self->workers[i].error.status)
            return FALSE;
    return TRUE;
}

static void render_and_work_through(crew *self)
{
    const image_source *source = self->source;
    const grid bands = grid_over(&source->box, MAX(BAND_PIXELS, 2 * STRIP_PIXELS * self->size));
    gboolean is_going = TRUE;
    for (int i = 0; is_going && i < bands.count; i++) {
        const GeglRectangle band = piece_of(&bands, i);
        /* Tiles that are stored upstream are shared, not copied. */
        GeglBuffer *buffer = gegl_buffer_new(&band, source->format);
        gegl_node_blit_buffer(source->node, buffer, &band, 0, GEGL_ABYSS_NONE);
        is_going = work_through(self, buffer, band);
        g_object_unref(buffer);
    }
}

sparsehist_status strips_run(strip_job *job, const image_source *source, sparsehist_context *cuda,
                             sparsehist_error *error)
{
    crew self = {.job = job, .source = source, .size = 1};
    if (!cuda)
        g_object_get(gegl_config(), "threads", &self.size, NULL);
    self.workers = g_new0(strip_worker, self.size);
    self.workers[0].context = cuda;

    if (source->buffer)
        work_through(&self, source->buffer, source->box);
    else
        render_and_work_through(&self);

    error->status = SPARSEHIST_OK;
    for (strip_worker *worker = self.workers; worker < self.workers + self.size; worker++) {
        if (worker->error.status)
            *error = worker->error;
        if (worker->state && job->finish(job, worker) && !error->status)
            *error = worker->error;
        if (!cuda)
            sparsehist_context_free(worker->context);
    }
    g_free(self.workers);
    return error->status;
}
