#include "filter.h"

#include "../operation.h"

enum {
    BAND_ROWS = 256 /* that go back to GIMP at once */
};

/* ---- A node that gives a part of a drawable ----------------------------------------------- */

/* GEGL's own would need its modules to be loaded. */
#define SOURCE_NAME "sparsehist:drawable"

typedef struct SparsehistDrawable {
    GeglOperationSource parent;
    GeglBuffer *buffer;
    GeglRectangle box;
} SparsehistDrawable;

typedef GeglOperationSourceClass SparsehistDrawableClass;

GType sparsehist_drawable_get_type(void);

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_TYPE(SparsehistDrawable, sparsehist_drawable, GEGL_TYPE_OPERATION_SOURCE)

static void prepare(GeglOperation *operation)
{
    GeglBuffer *buffer = ((SparsehistDrawable *)operation)->buffer;
    if (buffer)
        gegl_operation_set_format(operation, "output", gegl_buffer_get_format(buffer));
}

static GeglRectangle get_bounding_box(GeglOperation *operation)
{
    return ((SparsehistDrawable *)operation)->box;
}

static gboolean process(GeglOperation *operation, GeglOperationContext *context, const gchar *pad,
                        const GeglRectangle *wanted G_GNUC_UNUSED, gint level G_GNUC_UNUSED)
{
    GObject *buffer = G_OBJECT(((SparsehistDrawable *)operation)->buffer);
    gegl_operation_context_set_object(context, pad, buffer);
    return TRUE;
}

static void sparsehist_drawable_init(SparsehistDrawable *self G_GNUC_UNUSED)
{
}

static void finalize(GObject *object)
{
    g_clear_object(&((SparsehistDrawable *)object)->buffer);
    G_OBJECT_CLASS(sparsehist_drawable_parent_class)->finalize(object);
}

static void sparsehist_drawable_class_init(SparsehistDrawableClass *class)
{
    GeglOperationClass *operation = GEGL_OPERATION_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    operation->prepare = prepare;
    operation->get_bounding_box = get_bounding_box;
    operation->process = process;
    gegl_operation_class_set_keys(operation, "name", SOURCE_NAME, "categories", "hidden", NULL);
}

/* A child of `graph`. A NULL `box` is the whole drawable. */
static GeglNode *source_new(GeglNode *graph, gint32 drawable, const GeglRectangle *box)
{
    g_type_ensure(sparsehist_drawable_get_type());
    GeglNode *node = gegl_node_create_child(graph, SOURCE_NAME);
    SparsehistDrawable *self = (SparsehistDrawable *)gegl_node_get_gegl_operation(node);
    self->buffer = gimp_drawable_get_buffer(drawable);
    self->box = box ? *box : *gegl_buffer_get_extent(self->buffer);
    gegl_operation_invalidate(GEGL_OPERATION(self), &self->box, FALSE);
    return node;
}

/* ---- The filter --------------------------------------------------------------------------- */

static void give_selection(const filter *self)
{
    const gint32 image = gimp_item_get_image(self->drawable);
    const gint32 mask = gimp_image_get_selection(image);
    if (gimp_selection_is_empty(image) || mask == self->drawable)
        return;
    selection *given = &((SparsehistOperation *)self->settings)->given_selection;
    given->node = source_new(self->graph, mask, NULL);
    gimp_drawable_offsets(self->drawable, &given->x, &given->y);
}

gboolean filter_open(filter *self, const char *operation, gint32 drawable, GError **error)
{
    *self = (filter){.drawable = drawable, .reference = -1};
    const char *fault = !gimp_item_is_valid(drawable) ? "there is no such drawable"
                        : gimp_drawable_is_indexed(drawable)
                            ? "the image is indexed; convert it to RGB first"
                        : gimp_item_is_group(drawable) ? "a layer group has no pixels of its own"
                                                       : NULL;
    if (fault) {
        g_set_error(error, FILTER_ERROR, 0, "%s cannot run: %s", operation, fault);
        return FALSE;
    }

    GeglRectangle *box = &self->box;
    if (!gimp_drawable_mask_intersect(drawable, &box->x, &box->y, &box->width, &box->height))
        *box = (GeglRectangle){0};
    self->graph = gegl_node_new();
    self->node = gegl_node_create_child(self->graph, operation);
    self->settings = G_OBJECT(gegl_node_get_gegl_operation(self->node));
    gegl_node_link(source_new(self->graph, drawable, box), self->node);
    give_selection(self);
    return TRUE;
}

void filter_close(filter *self)
{
    g_clear_object(&self->graph);
}

gboolean filter_takes_reference(const filter *self)
{
    return gegl_node_has_pad(self->node, "aux");
}

void filter_set_reference(filter *self, gint32 drawable)
{
    GeglNode *before = gegl_node_get_producer(self->node, "aux", NULL);
    if (before) {
        gegl_node_disconnect(self->node, "aux");
        gegl_node_remove_child(self->graph, before);
    }
    self->reference = drawable > 0 && gimp_item_is_drawable(drawable) ? drawable : -1;
    if (self->reference > 0)
        gegl_node_connect_to(source_new(self->graph, drawable, NULL), "output", self->node, "aux");
}

/* A warning is the only way in which an operation can say that it failed. */
static void keep_warning(const gchar *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                         const gchar *text, gpointer data)
{
    GError **failure = data;
    if (!*failure)
        g_set_error_literal(failure, FILTER_ERROR, 0, text);
}

static GError *render_to_shadow(const filter *self)
{
    GError *failure = NULL;
    const guint handler =
        g_log_set_handler("sparsehist", G_LOG_LEVEL_WARNING, keep_warning, &failure);
    const int bottom = self->box.y + self->box.height;

    for (int y = self->box.y / BAND_ROWS * BAND_ROWS; !failure && y < bottom; y += BAND_ROWS) {
        GeglRectangle band = {self->box.x, y, self->box.width, BAND_ROWS};
        gegl_rectangle_intersect(&band, &band, &self->box);
        /* A buffer that lived on would keep a copy of all that went through it. */
        GeglBuffer *shadow = gimp_drawable_get_shadow_buffer(self->drawable);
        gegl_node_blit_buffer(self->node, shadow, &band, 0, GEGL_ABYSS_NONE);
        gegl_buffer_flush(shadow);
        g_object_unref(shadow);
        gimp_progress_update((double)(band.y + band.height - self->box.y) / self->box.height);
    }
    g_log_remove_handler("sparsehist", handler);
    return failure;
}

gboolean filter_apply(filter *self, GError **error)
{
    if (filter_takes_reference(self) && self->reference < 0) {
        g_set_error_literal(error, FILTER_ERROR, 0, "the reference is not a drawable");
        return FALSE;
    }
    const GeglRectangle *box = &self->box;
    if (gegl_rectangle_is_empty(box))
        return TRUE;

    gimp_progress_init(gegl_operation_get_key(gegl_node_get_operation(self->node), "title"));
    GError *failure = render_to_shadow(self);
    if (!failure && !gimp_drawable_merge_shadow(self->drawable, TRUE))
        g_set_error_literal(&failure, FILTER_ERROR, 0, gimp_get_pdb_error());
    gimp_drawable_free_shadow(self->drawable);
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    gimp_drawable_update(self->drawable, box->x, box->y, box->width, box->height);
    return TRUE;
}
