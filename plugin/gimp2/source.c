#include "source.h"

#include <gegl-plugin.h>

#define NAME "sparsehist:drawable"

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
    gegl_operation_class_set_keys(operation, "name", NAME, "categories", "hidden", NULL);
}

GeglNode *source_new(GeglNode *graph, gint32 drawable, const GeglRectangle *box)
{
    g_type_ensure(sparsehist_drawable_get_type());
    GeglNode *node = gegl_node_create_child(graph, NAME);
    SparsehistDrawable *self = (SparsehistDrawable *)gegl_node_get_gegl_operation(node);
    self->buffer = gimp_drawable_get_buffer(drawable);
    self->box = box ? *box : *gegl_buffer_get_extent(self->buffer);
    gegl_operation_invalidate(GEGL_OPERATION(self), &self->box, FALSE);
    return node;
}
