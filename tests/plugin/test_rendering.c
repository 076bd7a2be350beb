/* sparsehist:equalize under the ways of rendering that the gegl program cannot ask for. The
 * library, called once on the whole image, is the oracle. */
#include "graph.h"

#include <string.h>

static void assert_is_equalized(const graph *g, GeglNode *input, const Babl *format)
{
    assert_renders(g->cache, format, equalized(input, format, SPARSEHIST_COLOR_AUTO));
    assert_int_equal(logged.warnings, 0);
}

static void assert_works_in(const Babl *stored, gboolean linear, const Babl *format)
{
    g_auto(graph) g = graph_new(noise_new(&small, stored));
    gegl_node_set(g.filter, "linear", linear, NULL);
    assert_is_equalized(&g, g.source, format);

    const Babl *output =
        gegl_operation_get_format(gegl_node_get_gegl_operation(g.filter), "output");
    assert_string_equal(babl_get_name(output), babl_get_name(format));
}

/* ---- Formats ------------------------------------------------------------------------------ */

TEST(samples_are_not_converted_to_another_type_curve_or_space)
{
    static const char *const models[] = {"Y",   "YA",   "Y'",     "Y'A",     "Y~",     "Y~A",
                                         "RGB", "RGBA", "R'G'B'", "R'G'B'A", "R~G~B~", "R~G~B~A"};
    static const char *const types[] = {"u8", "u16", "u32", "half", "float"};
    const Babl *const spaces[] = {babl_space("sRGB"), babl_space("ProPhoto")};

    for (size_t m = 0; m < G_N_ELEMENTS(models); m++) {
        for (size_t t = 0; t < G_N_ELEMENTS(types); t++) {
            g_autofree char *name = g_strjoin(" ", models[m], types[t], NULL);
            const Babl *format = babl_format_with_space(name, spaces[(m + t) % 2]);
            assert_works_in(format, !strpbrk(models[m], "'~"), format);
        }
    }
    assert_works_in(babl_format("R'G'B'A double"), FALSE, babl_format("R'G'B'A double"));
    assert_works_in(babl_format("CMYK u8"), FALSE, babl_format("CMYK u8"));
    assert_works_in(babl_format("cmykA u16"), FALSE, babl_format("cmykA u16"));
}

TEST(other_formats_become_the_nearest_with_straight_alpha)
{
    static const char *const pairs[][2] = {
        {"RaGaBaA float", "R'G'B'A float"},
        {"R'aG'aB'aA u8", "R'G'B'A u8"},
        {"Y'aA u16", "Y'A u16"},
        {"cairo-ARGB32", "R'G'B'A u8"},
        {"R'G'B' u15", "R'G'B' float"},
        {"CIE Lab float", "R'G'B' float"},
        {"HSVA float", "R'G'B'A float"},
        {"Y'CbCr u8", "R'G'B' float"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        assert_works_in(babl_format(pairs[i][0]), FALSE, babl_format(pairs[i][1]));
}

TEST(linear_light_is_used_only_when_asked_for)
{
    const Babl *space = babl_space("ProPhoto");
    assert_works_in(babl_format_with_space("RGB u16", space), FALSE,
                    babl_format_with_space("R'G'B' float", space));
    assert_works_in(babl_format("Y'A u8"), TRUE, babl_format("YA float"));
}

TEST(auto_and_tone_take_each_channel_of_cmyk_and_grey)
{
    static const char *const formats[] = {"CMYK u8", "cmykA u16", "Y'A u8"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const Babl *format = babl_format(formats[i]);
        g_auto(graph) g = graph_new(noise_new(&small, format));
        assert_renders(g.filter, format, equalized(g.source, format, SPARSEHIST_COLOR_CHANNELS));
        gegl_node_set(g.filter, "color", SPARSEHIST_COLOR_AUTO, NULL);
        assert_renders(g.filter, format, equalized(g.source, format, SPARSEHIST_COLOR_CHANNELS));
    }
}

TEST(palette_indices_are_not_taken_for_levels)
{
    static const uint8_t greys[] = {150, 150, 150, 90, 90, 90, 120, 120, 120};
    const Babl *indexed = NULL;
    babl_new_palette("three greys", &indexed, NULL);
    babl_palette_set_palette(indexed, babl_format("R'G'B' u8"), (void *)greys, 3);
    assert_works_in(indexed, FALSE, RGBA8);
}

/* ---- Regions and threads ------------------------------------------------------------------ */

static void assert_tiles_are_equalized(GeglNode *node, GeglNode *input)
{
    assert_same_pixels(&large, RGBA8, render_tiles_backwards(node, RGBA8, 97),
                       equalized(input, RGBA8, SPARSEHIST_COLOR_AUTO));
}

TEST(tiles_share_the_curve_of_the_whole_image_which_is_counted_once)
{
    g_auto(graph) g = graph_new(noise_new(&large, RGBA8));
    graph_insert_upstream(&g);

    assert_tiles_are_equalized(g.filter, g.upstream);
    assert_int_equal(logged.counted_pixels, large.width * large.height);
}

TEST(a_tile_needs_only_itself_once_the_curve_is_built)
{
    g_auto(graph) g = graph_new(noise_new(&large, RGBA8));
    GeglOperation *operation = gegl_node_get_gegl_operation(g.filter);
    g_free(render(g.filter, &small, RGBA8));

    const GeglRectangle needed = gegl_operation_get_required_for_output(operation, "input", &small);
    assert_true(gegl_rectangle_equal(&needed, &small));
}

TEST(the_thread_count_changes_nothing)
{
    const Babl *format = babl_format("R'G'B' float");
    for (int threads = 7; threads >= 1; threads -= 3) {
        g_object_set(gegl_config(), "threads", threads, NULL);
        g_auto(graph) g = graph_new(noise_new(&large, format));
        assert_is_equalized(&g, g.source, format);
    }
    g_object_set(gegl_config(), "threads", 3, NULL);
}

TEST(a_row_longer_than_a_strip_is_not_cut_short)
{
    const Babl *format = babl_format("Y' u8");
    g_auto(graph) g = graph_new(noise_new(GEGL_RECTANGLE(0, 0, 270000, 2), format));
    assert_renders(g.filter, format, equalized(g.source, format, SPARSEHIST_COLOR_AUTO));
}

TEST(an_input_of_several_bands_is_counted_once)
{
    const Babl *format = babl_format("Y' u8");
    const GeglRectangle box = {-9, -9, 2100, 2100};
    g_auto(graph) g = graph_new(noise_new(&box, format));
    g_free(render(g.filter, &small, format));
    assert_int_equal(logged.counted_pixels, box.width * box.height);
    assert_is_equalized(&g, g.source, format);
    assert_int_equal(logged.counted_pixels, box.width * box.height);
}

/* ---- Changes ------------------------------------------------------------------------------ */

/* A graph that has rendered once, so that its curve and its cache are filled. */
static graph rendered_graph_new(void)
{
    graph g = graph_new(noise_new(&large, RGBA8));
    graph_insert_upstream(&g);
    assert_is_equalized(&g, g.upstream, RGBA8);
    return g;
}

static void paint_a_corner(const graph *g)
{
    GeglColor *white = gegl_color_new("white");
    gegl_buffer_set_color(g->buffer, GEGL_RECTANGLE(large.x, large.y, 150, 100), white);
    g_object_unref(white);
}

TEST(an_edit_in_one_corner_leaves_no_stale_pixel_elsewhere)
{
    g_auto(graph) g = rendered_graph_new();
    paint_a_corner(&g);
    assert_tiles_are_equalized(g.cache, g.upstream);
}

TEST(an_edit_while_the_node_is_bypassed_is_not_missed)
{
    g_auto(graph) g = rendered_graph_new();
    gegl_node_set_passthrough(g.filter, TRUE);
    paint_a_corner(&g);
    assert_renders(g.cache, RGBA8, render(g.upstream, &large, RGBA8));
    gegl_node_set_passthrough(g.filter, FALSE);
    assert_is_equalized(&g, g.upstream, RGBA8);
}

TEST(a_new_color_mode_does_not_reuse_the_old_curve)
{
    g_auto(graph) g = rendered_graph_new();
    gegl_node_set(g.filter, "color", SPARSEHIST_COLOR_LUMA, NULL);
    assert_renders(g.cache, RGBA8, equalized(g.upstream, RGBA8, SPARSEHIST_COLOR_LUMA));
}

TEST(a_new_input_does_not_reuse_the_old_curve)
{
    const Babl *format = babl_format("Y' u16");
    g_auto(graph) g = rendered_graph_new();
    g_autoptr(GeglBuffer) other = noise_new(&small, format);
    gegl_node_set(g.source, "buffer", other, NULL);
    gegl_node_link(g.source, g.filter);
    assert_is_equalized(&g, g.source, format);
}

/* ---- Nothing to equalize ------------------------------------------------------------------ */

static void assert_passes_through(const graph *g, GeglNode *input)
{
    gegl_node_link(input, g->filter);
    g_autofree void *before = render(input, &small, RGBA8);
    g_autofree void *after = render(g->filter, &small, RGBA8);
    assert_memory_equal(after, before, (size_t)small.width * small.height * 4);
    assert_int_equal(logged.counted_pixels, 0);
    assert_int_equal(logged.warnings, 0);
}

TEST(an_unbounded_input_is_not_counted)
{
    g_auto(graph) g = graph_new(noise_new(&small, RGBA8));
    GeglNode *plane = gegl_node_create_child(g.root, "gegl:checkerboard");
    assert_passes_through(&g, plane);

    GeglNode *moved = gegl_node_new_child(g.root, "operation", "gegl:translate", "x", 7.0, NULL);
    gegl_node_link(plane, moved);
    assert_passes_through(&g, moved);
}

TEST(an_empty_or_missing_input_is_no_error)
{
    g_auto(graph) g = graph_new(gegl_buffer_new(GEGL_RECTANGLE(0, 0, 0, 0), RGBA8));
    assert_passes_through(&g, g.source);

    gegl_node_disconnect(g.filter, "input");
    g_free(render(g.filter, &small, RGBA8));
    assert_int_equal(logged.warnings, 0);
}

TEST(a_refusal_is_reported_once_and_ends_when_its_cause_does)
{
    const Babl *format = babl_format("CMYK u8");
    g_auto(graph) g = graph_new(noise_new(&large, format));
    gegl_node_set(g.filter, "color", SPARSEHIST_COLOR_LUMA, NULL);

    assert_renders(g.source, format, render_tiles_backwards(g.filter, format, 200));
    assert_int_equal(logged.warnings, 1);
    assert_non_null(strstr(logged.warning, "luma"));

    gegl_node_set(g.filter, "color", SPARSEHIST_COLOR_LINKED, NULL);
    assert_renders(g.filter, format, equalized(g.source, format, SPARSEHIST_COLOR_LINKED));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_not_converted_to_another_type_curve_or_space),
        cmocka_unit_test(other_formats_become_the_nearest_with_straight_alpha),
        cmocka_unit_test(linear_light_is_used_only_when_asked_for),
        cmocka_unit_test(auto_and_tone_take_each_channel_of_cmyk_and_grey),
        cmocka_unit_test(palette_indices_are_not_taken_for_levels),
        cmocka_unit_test(tiles_share_the_curve_of_the_whole_image_which_is_counted_once),
        cmocka_unit_test(a_tile_needs_only_itself_once_the_curve_is_built),
        cmocka_unit_test(the_thread_count_changes_nothing),
        cmocka_unit_test(a_row_longer_than_a_strip_is_not_cut_short),
        cmocka_unit_test(an_input_of_several_bands_is_counted_once),
        cmocka_unit_test(an_edit_in_one_corner_leaves_no_stale_pixel_elsewhere),
        cmocka_unit_test(an_edit_while_the_node_is_bypassed_is_not_missed),
        cmocka_unit_test(a_new_color_mode_does_not_reuse_the_old_curve),
        cmocka_unit_test(a_new_input_does_not_reuse_the_old_curve),
        cmocka_unit_test(an_unbounded_input_is_not_counted),
        cmocka_unit_test(an_empty_or_missing_input_is_no_error),
        cmocka_unit_test(a_refusal_is_reported_once_and_ends_when_its_cause_does),
    };
    start_gegl();
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    stop_gegl();
    return failures;
}
