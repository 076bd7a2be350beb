/* The selection, in a graph of the shape that GIMP builds and in graphs of other shapes. */
#include "graph.h"

/* ---- A layer mode with the pads of GIMP's, of which only the place in the graph matters ---- */

static void mode_class_init(gpointer class, gpointer name)
{
    gegl_operation_class_set_keys(class, "name", name, NULL);
}

static void register_mode(const char *type_name, const char *name)
{
    const GTypeInfo info = {.class_size = sizeof(GeglOperationComposer3Class),
                            .class_init = mode_class_init,
                            .class_data = name,
                            .instance_size = sizeof(GeglOperationComposer3)};
    g_type_class_ref(g_type_register_static(GEGL_TYPE_OPERATION_COMPOSER3, type_name, &info, 0));
}

/* ---- The graph ---------------------------------------------------------------------------- */

enum {
    OFFSET_X = 31,
    OFFSET_Y = -12
};

static const GeglRectangle upper = {-20, -10, 300, 150};
static const GeglRectangle lower = {100, 200, 400, 140};

typedef struct blended {
    GeglBuffer *mask;
    GeglNode *crop;
    GeglNode *translate;
    GeglNode *mode;
} blended;

/* filter -> cache -> ... is not GIMP's shape, so the cache is taken off. */
static blended blend(const graph *g, const char *mode)
{
    g_autoptr(GeglBuffer) mask =
        gegl_buffer_new(GEGL_RECTANGLE(-200, -200, 1000, 800), babl_format("Y float"));
    const blended self = {
        mask,
        gegl_node_create_child(g->root, "gegl:nop"),
        gegl_node_new_child(g->root, "operation", "gegl:translate", "x", (double)OFFSET_X, "y",
                            (double)OFFSET_Y, NULL),
        gegl_node_create_child(g->root, mode),
    };
    gegl_node_disconnect(g->cache, "input");
    gegl_node_link_many(g->filter, self.crop, self.translate, NULL);
    gegl_node_connect_to(self.translate, "output", self.mode, "aux");
    gegl_node_connect_to(
        gegl_node_new_child(g->root, "operation", "gegl:buffer-source", "buffer", mask, NULL),
        "output", self.mode, "aux2");
    return self;
}

static void select_box(const blended *b, GeglRectangle box, float weight)
{
    box.x += OFFSET_X;
    box.y += OFFSET_Y;
    const size_t count = (size_t)box.width * box.height;
    g_autofree float *weights = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        weights[i] = weight;
    gegl_buffer_set(b->mask, &box, 0, NULL, weights, GEGL_AUTO_ROWSTRIDE);
}

/* In `page`, the filter gives what the library does with a mask of `first` and `second`. */
static void assert_counts(const graph *g, const GeglRectangle *page, const GeglRectangle *first,
                          const GeglRectangle *second)
{
    g_autofree uint8_t *mask = g_malloc_n(page->width, page->height);
    for (int y = 0; y < page->height; y++) {
        for (int x = 0; x < page->width; x++) {
            const GeglRectangle pixel = {page->x + x, page->y + y, 1, 1};
            mask[y * page->width + x] =
                gegl_rectangle_contains(first, &pixel) || gegl_rectangle_contains(second, &pixel);
        }
    }
    const sparsehist_view view = {.size = sizeof view,
                                  .type = SPARSEHIST_U8,
                                  .channels = 4,
                                  .alpha = SPARSEHIST_ALPHA_STRAIGHT,
                                  .data = render(g->source, page, RGBA8),
                                  .width = page->width,
                                  .height = page->height,
                                  .mask = mask};
    const gboolean is_clahe = g_str_has_suffix(gegl_node_get_operation(g->filter), "clahe");
    assert_int_equal(is_clahe ? sparsehist_clahe(NULL, &view, &view, NULL, NULL, NULL)
                              : sparsehist_equalize(NULL, &view, &view, NULL, NULL),
                     SPARSEHIST_OK);
    assert_same_pixels(page, RGBA8, render(g->filter, page, RGBA8), view.data);
    assert_int_equal(logged.warnings, 0);
}

static GeglRectangle around_both(void)
{
    GeglRectangle both;
    gegl_rectangle_bounding_box(&both, &upper, &lower);
    return both;
}

/* ---- GIMP's shape ------------------------------------------------------------------------- */

TEST(only_selected_pixels_count_and_tiles_cover_their_bounding_box)
{
    static const char *const operations[] = {"sparsehist:equalize", "sparsehist:clahe"};
    const GeglRectangle both = around_both();
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        g_auto(graph) g = graph_of(operations[i], noise_new(&large, RGBA8));
        const blended b = blend(&g, "gimp:replace");
        select_box(&b, upper, 1);
        select_box(&b, lower, 1);
        assert_counts(&g, &both, &upper, &lower);
        gegl_node_set(g.filter, "amount", 0.5, NULL);
        g_free(render(g.filter, &both, RGBA8));
        assert_int_equal(logged.counted_pixels, both.width * both.height);
    }
}

TEST(a_pixel_counts_from_half_of_the_highest_weight)
{
    const GeglRectangle both = around_both();
    for (int divisor = 1; divisor <= 4; divisor *= 4) {
        g_auto(graph) g = graph_new(noise_new(&large, RGBA8));
        const blended b = blend(&g, "gimp:replace");
        select_box(&b, both, 0.49F / (float)divisor);
        select_box(&b, upper, 1 / (float)divisor);
        select_box(&b, lower, 0.5F / (float)divisor);
        assert_counts(&g, &both, &upper, &lower);
    }
}

static void keep_box(GeglNode *node G_GNUC_UNUSED, const GeglRectangle *box, GeglRectangle *all)
{
    gegl_rectangle_bounding_box(all, all, box);
}

TEST(the_filter_follows_a_selection_that_comes_changes_and_goes)
{
    const GeglRectangle both = around_both();
    g_auto(graph) g = graph_new(noise_new(&large, RGBA8));
    const blended b = blend(&g, "gimp:replace");
    g_free(render(g.filter, &large, RGBA8));
    assert_int_equal(logged.counted_pixels, 0);
    select_box(&b, upper, 1);
    assert_counts(&g, &upper, &upper, &upper);

    GeglRectangle stale = {0};
    const gulong watching = g_signal_connect(b.crop, "invalidated", G_CALLBACK(keep_box), &stale);
    select_box(&b, lower, 1);
    g_signal_handler_disconnect(b.crop, watching);
    assert_true(gegl_rectangle_contains(&stale, &both));
    assert_counts(&g, &both, &upper, &lower);

    gegl_node_disconnect(b.mode, "aux2");
    assert_counts(&g, &large, &large, &large);
}

/* ---- Other shapes ------------------------------------------------------------------------- */

TEST(in_a_graph_of_another_shape_the_whole_input_counts)
{
    enum {
        OTHER_MODE,
        OTHER_NODE,
        OTHER_PAD,
        TWO_CONSUMERS,
        PART_OF_A_PIXEL,
        SHAPES
    };
    for (int shape = 0; shape < SHAPES; shape++) {
        g_auto(graph) g = graph_new(noise_new(&large, RGBA8));
        const blended b = blend(&g, shape == OTHER_MODE ? "other:replace" : "gimp:replace");
        select_box(&b, upper, 1);
        if (shape == OTHER_NODE)
            gegl_node_set(b.crop, "operation", "gegl:rotate", NULL);
        if (shape == OTHER_PAD) {
            gegl_node_disconnect(b.mode, "aux");
            gegl_node_link(b.translate, b.mode);
        }
        if (shape == TWO_CONSUMERS)
            gegl_node_link(g.filter, g.cache);
        if (shape == PART_OF_A_PIXEL)
            gegl_node_set(b.translate, "x", 0.5, NULL);
        assert_counts(&g, &large, &large, &large);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_selected_pixels_count_and_tiles_cover_their_bounding_box),
        cmocka_unit_test(a_pixel_counts_from_half_of_the_highest_weight),
        cmocka_unit_test(the_filter_follows_a_selection_that_comes_changes_and_goes),
        cmocka_unit_test(in_a_graph_of_another_shape_the_whole_input_counts),
    };
    start_gegl();
    register_mode("GimpReplace", "gimp:replace");
    register_mode("OtherReplace", "other:replace");
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    stop_gegl();
    return failures;
}
