#include "selection.h"

#include <math.h>

enum {
    BAND_ROWS = 128
};

/* ---- Finding it --------------------------------------------------------------------------- */

static gboolean runs(GeglNode *node, const char *operation)
{
    return g_strcmp0(gegl_node_get_operation(node), operation) == 0;
}

/* The only node that reads `node`, if it does so on the pad `pad`. */
static GeglNode *consumer_on(GeglNode *node, const char *pad)
{
    GeglNode **nodes = NULL;
    const gchar **pads = NULL;
    const int count = gegl_node_get_consumers(node, "output", &nodes, &pads);
    GeglNode *consumer = count == 1 && g_str_equal(pads[0], pad) ? nodes[0] : NULL;
    g_free((void *)nodes);
    g_free((void *)pads);
    return consumer;
}

static gboolean is_pixel_offset(double offset)
{
    return offset == floor(offset) && fabs(offset) < G_MAXINT / 4.0;
}

/* GIMP gives a filter no mask, but blends its output with one, in a graph that is private:
 *
 *     filter -> crops and nops -> translate -> aux  [layer mode]
 *                                 selection -> aux2 [          ]
 */
selection selection_find(GeglNode *filter)
{
    GeglNode *node = consumer_on(filter, "input");
    while (node && (runs(node, "gegl:nop") || runs(node, "gegl:crop")))
        node = consumer_on(node, "input");
    if (!node || !runs(node, "gegl:translate"))
        return (selection){0};

    GeglNode *blend = consumer_on(node, "aux");
    const char *mode = blend ? gegl_node_get_operation(blend) : NULL;
    if (!mode || !g_str_has_prefix(mode, "gimp:"))
        return (selection){0};

    double x, y;
    gegl_node_get(node, "x", &x, "y", &y, NULL);
    GeglNode *mask = gegl_node_get_producer(blend, "aux2", NULL);
    if (!mask || !is_pixel_offset(x) || !is_pixel_offset(y))
        return (selection){0};
    return (selection){mask, (int)x, (int)y};
}

/* ---- Reading it --------------------------------------------------------------------------- */

/* Fills `weights` with the band of `box` that starts at row `top`, and returns that band. */
static GeglRectangle read_band(const selection *self, const GeglRectangle *box, int top,
                               float *weights)
{
    const int rows = MIN(BAND_ROWS, box->y + box->height - top);
    gegl_node_blit(self->node, 1, GEGL_RECTANGLE(box->x + self->x, top + self->y, box->width, rows),
                   babl_format("Y float"), weights, GEGL_AUTO_ROWSTRIDE, GEGL_BLIT_DEFAULT);
    return (GeglRectangle){box->x, top, box->width, rows};
}

/* Returns the highest weight. */
static float shrink_to_selected(const selection *self, GeglRectangle *box, float *weights)
{
    GeglRectangle selected = {0};
    float highest = 0;
    for (int top = box->y; top < box->y + box->height; top += BAND_ROWS) {
        const GeglRectangle band = read_band(self, box, top, weights);
        for (int y = 0; y < band.height; y++) {
            const float *row = weights + (size_t)y * band.width;
            int left = 0;
            int right = band.width;
            while (left < right && row[left] <= 0)
                left++;
            while (left < right && row[right - 1] <= 0)
                right--;
            for (int x = left; x < right; x++)
                highest = MAX(row[x], highest);
            if (left < right)
                gegl_rectangle_bounding_box(
                    &selected, &selected, GEGL_RECTANGLE(band.x + left, top + y, right - left, 1));
        }
    }
    *box = selected;
    return highest;
}

GeglBuffer *selection_to_mask(const selection *self, GeglRectangle *box)
{
    float *weights = g_malloc0_n(box->width, BAND_ROWS * sizeof(float));
    guint8 *counts = g_malloc_n(box->width, BAND_ROWS);
    const float threshold = shrink_to_selected(self, box, weights) / 2;

    GeglBuffer *mask = gegl_buffer_new(box, babl_format("Y u8"));
    for (int top = box->y; top < box->y + box->height; top += BAND_ROWS) {
        const GeglRectangle band = read_band(self, box, top, weights);
        for (size_t i = 0; i < (size_t)band.width * band.height; i++)
            counts[i] = weights[i] >= threshold;
        gegl_buffer_set(mask, &band, 0, NULL, counts, GEGL_AUTO_ROWSTRIDE);
    }
    g_free(counts);
    g_free(weights);
    return mask;
}
