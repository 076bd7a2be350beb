#include "operation.h"

#include "bridge.h"
#include "format.h"

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_ABSTRACT_TYPE(SparsehistOperation, sparsehist_operation, GEGL_TYPE_OPERATION_FILTER)

static const SparsehistOperationClass *class_of(const SparsehistOperation *self)
{
    return (const SparsehistOperationClass *)G_OBJECT_GET_CLASS(self);
}

/* ---- What depends on what ----------------------------------------------------------------- */

image_source operation_source(SparsehistOperation *self, const char *pad)
{
    GeglOperation *operation = GEGL_OPERATION(self);
    const GeglRectangle *box = gegl_operation_source_get_bounding_box(operation, pad);
    /* An infinite plane that was moved or cut on one side no longer passes GEGL's own test. */
    if (!box || box->width >= G_MAXINT / 4 || box->height >= G_MAXINT / 4)
        return (image_source){0};
    return (image_source){.node = gegl_operation_get_source_node(operation, pad), .box = *box};
}

void operation_make_stale(SparsehistOperation *self, staleness what)
{
    g_atomic_int_or(&self->stale, what);
}

/* GEGL answers a change of a property with the same signal as an edit upstream. */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs)
{
    SparsehistOperation *self = (SparsehistOperation *)object;
    g_atomic_int_inc(&self->is_notifying);
    G_OBJECT_CLASS(sparsehist_operation_parent_class)
        ->dispatch_properties_changed(object, count, specs);
    g_atomic_int_add(&self->is_notifying, -1);
}

/* The only news of an edit while the node is bypassed. */
static void on_invalidated(SparsehistOperation *self)
{
    if (!g_atomic_int_get(&self->is_notifying))
        operation_make_stale(self, STALE_HISTOGRAM);
}

static void attach(GeglOperation *operation)
{
    GEGL_OPERATION_CLASS(sparsehist_operation_parent_class)->attach(operation);
    g_signal_connect_object(operation->node, "invalidated", G_CALLBACK(on_invalidated), operation,
                            G_CONNECT_SWAPPED);
}

static void prepare(GeglOperation *operation)
{
    const Babl *format = working_format(gegl_operation_get_source_format(operation, "input"),
                                        ((SparsehistOperation *)operation)->linear);
    gegl_operation_set_format(operation, "input", format);
    gegl_operation_set_format(operation, "output", format);
}

/* One pixel can move the curve, and with it every other pixel. */
static GeglRectangle get_invalidated_by_change(GeglOperation *operation, const gchar *pad,
                                               const GeglRectangle *change)
{
    SparsehistOperation *self = (SparsehistOperation *)operation;
    GeglRectangle box = operation_source(self, "input").box;
    operation_make_stale(self, STALE_HISTOGRAM);
    if (g_str_equal(pad, "input"))
        gegl_rectangle_bounding_box(&box, &box, change);
    return box;
}

/* What is counted is not asked for here. That would have upstream nodes hold their whole output at
 * once, and in a zoomed-out preview deliver it reduced, with another histogram. */
static GeglRectangle get_required_for_output(GeglOperation *operation G_GNUC_UNUSED,
                                             const gchar *pad, const GeglRectangle *wanted)
{
    return g_str_equal(pad, "input") ? *wanted : (GeglRectangle){0};
}

/* ---- Keeping the curve -------------------------------------------------------------------- */

/* Strips are too small to repay starting CUDA, so `auto` is the CPU. */
static sparsehist_status choose_device(SparsehistOperation *self, sparsehist_error *error)
{
    static const sparsehist_context_options options = {.size = sizeof options,
                                                       .device = SPARSEHIST_DEVICE_CUDA};
    if (self->device != SPARSEHIST_DEVICE_CUDA)
        g_clear_pointer(&self->input.cuda, sparsehist_context_free);
    else if (!self->input.cuda)
        return sparsehist_context_new(&options, &self->input.cuda, error);
    return SPARSEHIST_OK;
}

static sparsehist_status count(SparsehistOperation *self, sparsehist_error *error)
{
    survey *input = &self->input;
    input->format = view_of_format(input->image.format);
    input->options = (sparsehist_curve_options){.size = sizeof input->options,
                                                .color = (sparsehist_color)self->color,
                                                .output_type = input->format.type};

    g_clear_pointer(&input->histogram, sparsehist_histogram_free);
    if (choose_device(self, error))
        return error->status;
    return bridge_count(input->cuda, &input->image, class_of(self)->kind, &input->options,
                        &input->histogram, error);
}

/* The pixels of a mipmap level that `box` touches. */
static GeglRectangle box_at_level(const GeglRectangle *box, int level)
{
    const int left = box->x >> level;
    const int top = box->y >> level;
    const int right = (box->x + box->width - 1) >> level;
    const int bottom = (box->y + box->height - 1) >> level;
    return (GeglRectangle){left, top, right - left + 1, bottom - top + 1};
}

static sparsehist_status refresh_curve(SparsehistOperation *self, const image_source *image,
                                       int level, sparsehist_error *error)
{
    const SparsehistOperationClass *class = class_of(self);
    survey *input = &self->input;
    guint stale = g_atomic_int_and(&self->stale, 0);
    if (self->curve && class->depends_on_position && level != self->curve_level)
        stale |= STALE_CURVE;
    if ((stale && !input->histogram) || image->format != input->image.format ||
        !gegl_rectangle_equal(&image->box, &input->image.box))
        stale = STALE_HISTOGRAM;
    if (!stale)
        return SPARSEHIST_OK;

    g_clear_pointer(&self->curve, sparsehist_curve_free);
    self->curve_level = level;
    input->image = *image;
    const GeglRectangle page = box_at_level(&image->box, level);
    sparsehist_status status = stale == STALE_HISTOGRAM ? count(self, error) : SPARSEHIST_OK;
    if (!status && stale >= STALE_SECOND_PASS && class->second_pass)
        status = class->second_pass(self, input, error);
    if (!status)
        status = class->draw(self, input, &page, &self->curve, error);
    /* That of a float image can be larger than the image. */
    if (!class->redraws)
        g_clear_pointer(&input->histogram, sparsehist_histogram_free);
    return status;
}

/* ---- Rendering ---------------------------------------------------------------------------- */

static sparsehist_status render(SparsehistOperation *self, image_source image, GeglBuffer *input,
                                GeglOperationContext *context, const GeglRectangle *wanted,
                                int level, sparsehist_error *error)
{
    image.format = gegl_operation_get_format(GEGL_OPERATION(self), "input");
    if (level == 0 && gegl_rectangle_contains(wanted, &image.box))
        image.buffer = input;
    const sparsehist_status status = refresh_curve(self, &image, level, error);
    if (status || !self->curve)
        return status;

    const curve_use use = {self->curve, box_at_level(&image.box, level), self->amount,
                           gegl_operation_context_get_target(context, "output")};
    image_source part = {input, NULL, image.format, box_at_level(wanted, level), level};
    if (!gegl_rectangle_intersect(&part.box, &part.box, &use.page))
        return SPARSEHIST_OK;
    return bridge_apply(self->input.cuda, &part, &use, error);
}

static gboolean process(GeglOperation *operation, GeglOperationContext *context,
                        const gchar *pad G_GNUC_UNUSED, const GeglRectangle *wanted, gint level)
{
    SparsehistOperation *self = (SparsehistOperation *)operation;
    GObject *input = gegl_operation_context_get_object(context, "input");
    const image_source image = operation_source(self, "input");
    const gboolean is_idle = gegl_rectangle_is_empty(&image.box) || self->amount == 0;
    sparsehist_error error;

    g_mutex_lock(&self->lock);
    if (!is_idle && render(self, image, GEGL_BUFFER(input), context, wanted, level, &error)) {
        /* An operation has no way to hand an error to its caller. */
        g_warning("%s left the image unchanged: %s%s", gegl_operation_get_name(operation),
                  error.message,
                  error.status == SPARSEHIST_ERROR_NEGATIVE ? "; use color=linked" : "");
        g_clear_pointer(&self->curve, sparsehist_curve_free);
    }
    if (is_idle || !self->curve)
        gegl_operation_context_set_object(context, "output", input);
    g_mutex_unlock(&self->lock);
    return TRUE;
}

/* ---- The object --------------------------------------------------------------------------- */

static void sparsehist_operation_init(SparsehistOperation *self)
{
    g_mutex_init(&self->lock);
}

static void finalize(GObject *object)
{
    SparsehistOperation *self = (SparsehistOperation *)object;
    sparsehist_curve_free(self->curve);
    sparsehist_histogram_free(self->input.histogram);
    sparsehist_context_free(self->input.cuda);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(sparsehist_operation_parent_class)->finalize(object);
}

static void sparsehist_operation_class_init(SparsehistOperationClass *class)
{
    G_OBJECT_CLASS(class)->dispatch_properties_changed = dispatch_properties_changed;
    G_OBJECT_CLASS(class)->finalize = finalize;

    GeglOperationClass *operation = GEGL_OPERATION_CLASS(class);
    operation->attach = attach;
    operation->prepare = prepare;
    operation->get_invalidated_by_change = get_invalidated_by_change;
    operation->get_required_for_output = get_required_for_output;
    operation->process = process;
}
