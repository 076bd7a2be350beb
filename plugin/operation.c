#include "operation.h"

#include "bridge.h"
#include "format.h"
#include "properties.h"

typedef struct {
    sparsehist_color color;
    sparsehist_device device;
    GeglRectangle input_box; /* as of the latest prepare() */

    /* Input and properties have a version, which each change advances. GEGL first asks what a
     * render needs and then runs it, and an edit can come in between; so a curve gets the version
     * for which the whole input was requested, not the one that is current when it is built. */
    gint current_version;
    gint requested_version;
    gint curve_version;

    GMutex lock;              /* held while rendering; guards the rest */
    sparsehist_curve *curve;  /* NULL if curve_version failed, which has been reported */
    sparsehist_context *cuda; /* kept for its device memory */
} SparsehistOperationPrivate;

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(SparsehistOperation, sparsehist_operation,
                                    GEGL_TYPE_OPERATION_FILTER)

static SparsehistOperationPrivate *state_of(gpointer operation)
{
    return sparsehist_operation_get_instance_private(operation);
}

/* ---- What depends on what ----------------------------------------------------------------- */

/* Empty where there is nothing to count: no input, or one without bounds. */
static GeglRectangle countable_box(GeglOperation *operation)
{
    const GeglRectangle *box = gegl_operation_source_get_bounding_box(operation, "input");
    /* An infinite plane that was moved or cut on one side no longer passes GEGL's own test. */
    const gboolean bounded = box && box->width < G_MAXINT / 4 && box->height < G_MAXINT / 4;
    return bounded ? *box : (GeglRectangle){0};
}

static void note_change(GeglOperation *operation)
{
    g_atomic_int_inc(&state_of(operation)->current_version);
}

static void attach(GeglOperation *operation)
{
    GEGL_OPERATION_CLASS(sparsehist_operation_parent_class)->attach(operation);
    /* The signal also comes for our own properties, and for edits while the node is bypassed. */
    g_signal_connect_object(operation->node, "invalidated", G_CALLBACK(note_change), operation,
                            G_CONNECT_SWAPPED);
}

static void prepare(GeglOperation *operation)
{
    SparsehistOperationPrivate *state = state_of(operation);
    const Babl *format = working_format(gegl_operation_get_source_format(operation, "input"));
    const GeglRectangle box = countable_box(operation);

    if (format != gegl_operation_get_format(operation, "input") ||
        !gegl_rectangle_equal(&box, &state->input_box))
        note_change(operation);
    state->input_box = box;
    gegl_operation_set_format(operation, "input", format);
    gegl_operation_set_format(operation, "output", format);
}

/* One pixel can move the curve, and with it every other pixel. */
static GeglRectangle get_invalidated_by_change(GeglOperation *operation,
                                               const gchar *pad G_GNUC_UNUSED,
                                               const GeglRectangle *change)
{
    GeglRectangle box = countable_box(operation);
    note_change(operation);
    gegl_rectangle_bounding_box(&box, &box, change);
    return box;
}

static GeglRectangle get_required_for_output(GeglOperation *operation,
                                             const gchar *pad G_GNUC_UNUSED,
                                             const GeglRectangle *wanted)
{
    SparsehistOperationPrivate *state = state_of(operation);
    const GeglRectangle box = countable_box(operation);
    const gint version = g_atomic_int_get(&state->current_version);

    if (gegl_rectangle_is_empty(&box) || version == g_atomic_int_get(&state->curve_version))
        return *wanted;
    g_atomic_int_set(&state->requested_version, version);
    return box;
}

/* ---- Rendering ---------------------------------------------------------------------------- */

/* Strips are too small to repay starting CUDA, so `auto` is the CPU. */
static sparsehist_status choose_device(SparsehistOperationPrivate *state, sparsehist_error *error)
{
    static const sparsehist_context_options options = {.size = sizeof options,
                                                       .device = SPARSEHIST_DEVICE_CUDA};
    if (state->device != SPARSEHIST_DEVICE_CUDA)
        g_clear_pointer(&state->cuda, sparsehist_context_free);
    else if (!state->cuda)
        return sparsehist_context_new(&options, &state->cuda, error);
    return SPARSEHIST_OK;
}

static sparsehist_status rebuild_curve(SparsehistOperation *self, const buffer_area *image,
                                       sparsehist_error *error)
{
    SparsehistOperationPrivate *state = state_of(self);
    const sparsehist_view format = view_of_format(image->format);
    const sparsehist_curve_options options = {.size = sizeof options, .color = state->color};
    g_autoptr(sparsehist_histogram) histogram = NULL;

    g_clear_pointer(&state->curve, sparsehist_curve_free);
    if (choose_device(state, error) ||
        bridge_count(state->cuda, image, &options, &histogram, error))
        return error->status;
    return SPARSEHIST_OPERATION_GET_CLASS(self)->build_curve(self, histogram, &format, &options,
                                                             &state->curve, error);
}

/* An operation has no way to hand an error to its caller. */
static void report(GeglOperation *operation, const sparsehist_error *error)
{
    g_warning("%s left the image unchanged: %s%s", gegl_operation_get_name(operation),
              error->message,
              error->status == SPARSEHIST_ERROR_NEGATIVE ? "; use color=linked" : "");
}

static gboolean ensure_curve(GeglOperation *operation, const buffer_area *image)
{
    SparsehistOperationPrivate *state = state_of(operation);
    const gint version = g_atomic_int_get(&state->requested_version);

    if (version != g_atomic_int_get(&state->curve_version)) {
        sparsehist_error error;
        if (rebuild_curve(SPARSEHIST_OPERATION(operation), image, &error))
            report(operation, &error);
        /* The curve of a reduced image serves that one preview only. */
        if (image->level == 0)
            g_atomic_int_set(&state->curve_version, version);
    }
    return state->curve != NULL;
}

static gboolean render(GeglOperation *operation, const buffer_area *image,
                       const GeglRectangle *wanted, GeglOperationContext *context)
{
    SparsehistOperationPrivate *state = state_of(operation);
    if (!ensure_curve(operation, image))
        return FALSE;

    GeglBuffer *output = gegl_operation_context_get_target(context, "output");
    buffer_area part = *image;
    part.box = *wanted;
    sparsehist_error error;
    if (bridge_apply(state->cuda, &part, state->curve, output, &error)) {
        report(operation, &error);
        return FALSE;
    }
    return TRUE;
}

static gboolean process(GeglOperation *operation, GeglOperationContext *context,
                        const gchar *pad G_GNUC_UNUSED, const GeglRectangle *wanted, gint level)
{
    SparsehistOperationPrivate *state = state_of(operation);
    GObject *input = gegl_operation_context_get_object(context, "input");
    const buffer_area image = {
        .buffer = GEGL_BUFFER(input),
        .format = gegl_operation_get_format(operation, "input"),
        .box = countable_box(operation),
        .level = level,
    };

    g_mutex_lock(&state->lock);
    if (gegl_rectangle_is_empty(&image.box) || !render(operation, &image, wanted, context))
        gegl_operation_context_set_object(context, "output", input);
    g_mutex_unlock(&state->lock);
    return TRUE;
}

/* ---- The object --------------------------------------------------------------------------- */

enum {
    PROPERTY_COLOR = 1,
    PROPERTY_DEVICE,
};

static void set_property(GObject *object, guint id, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED)
{
    if (id == PROPERTY_COLOR)
        state_of(object)->color = g_value_get_enum(value);
    else
        state_of(object)->device = g_value_get_enum(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED)
{
    const SparsehistOperationPrivate *state = state_of(object);
    g_value_set_enum(value, id == PROPERTY_COLOR ? (gint)state->color : (gint)state->device);
}

static void sparsehist_operation_init(SparsehistOperation *self)
{
    g_mutex_init(&state_of(self)->lock);
    state_of(self)->current_version = 1;
}

static void finalize(GObject *object)
{
    SparsehistOperationPrivate *state = state_of(object);
    sparsehist_curve_free(state->curve);
    sparsehist_context_free(state->cuda);
    g_mutex_clear(&state->lock);
    G_OBJECT_CLASS(sparsehist_operation_parent_class)->finalize(object);
}

static void sparsehist_operation_class_init(SparsehistOperationClass *class)
{
    GObjectClass *object = G_OBJECT_CLASS(class);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    g_object_class_install_property(object, PROPERTY_COLOR, color_property_new());
    g_object_class_install_property(object, PROPERTY_DEVICE, device_property_new());

    GeglOperationClass *operation = GEGL_OPERATION_CLASS(class);
    operation->attach = attach;
    operation->prepare = prepare;
    operation->get_invalidated_by_change = get_invalidated_by_change;
    operation->get_required_for_output = get_required_for_output;
    operation->process = process;
}
