#include "graph.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IF_SANITIZED(call) call

const char *__lsan_default_suppressions(void)
{
    return "leak:^babl_malloc$"; /* babl's own tables */
}
#else
#define IF_SANITIZED(call) (void)0
#endif

const GeglRectangle small = {-5, 9, 37, 23};
const GeglRectangle large = {-70, -33, 701, 403};

messages logged;

/* Of a message such as "counted 640x400 on cpu". */
static int64_t pixels_in(const char *text)
{
    char *rest = NULL;
    const int64_t width = strtol(strchr(text, ' '), &rest, 10);
    return width * strtol(rest + strlen("x"), NULL, 10);
}

static void record(const gchar *domain G_GNUC_UNUSED, GLogLevelFlags level, const gchar *text,
                   gpointer data G_GNUC_UNUSED)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    if (level & G_LOG_LEVEL_WARNING) {
        logged.warnings++;
        g_strlcpy(logged.warning, text, sizeof logged.warning);
    } else if (g_str_has_prefix(text, "counted ")) {
        logged.counted_pixels += pixels_in(text);
    } else if (g_str_has_prefix(text, "tiled ")) {
        logged.tiled_pixels += pixels_in(text);
    }
    g_mutex_unlock(&lock);
}

/* GEGL leaks as it loads and unloads its modules, so leaks are looked for only in between. */
void start_gegl(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_log_set_handler("sparsehist", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_DEBUG, record, NULL);
    IF_SANITIZED(__lsan_disable());
    gegl_init(NULL, NULL);
    const gboolean found = gegl_has_operation("sparsehist:equalize");
    IF_SANITIZED(__lsan_enable());
    if (!found)
        g_error("sparsehist:equalize is not on GEGL_PATH");
}

void stop_gegl(void)
{
    IF_SANITIZED(__lsan_do_leak_check());
    gegl_exit();
}

GeglBuffer *noise_new(const GeglRectangle *box, const Babl *format)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    float *pixels = g_new(float, (size_t)box->width * box->height * 4);
    float *sample = pixels;
    for (int y = 0; y < box->height; y++) {
        const double low = 0.2 + 0.3 * y / box->height;
        for (int x = 0; x < box->width; x++) {
            for (int channel = 0; channel < 3; channel++)
                *sample++ = (float)g_rand_double_range(random, low, low + 0.2);
            *sample++ = (float)g_rand_int_range(random, 0, 4) / 3;
        }
    }

    GeglBuffer *buffer = gegl_buffer_new(box, format);
    gegl_buffer_set(buffer, box, 0, babl_format("R'G'B'A float"), pixels, GEGL_AUTO_ROWSTRIDE);
    g_free(pixels);
    return buffer;
}

graph graph_of(const char *operation, GeglBuffer *buffer)
{
    GeglNode *root = gegl_node_new();
    const graph self = {
        .root = root,
        .buffer = buffer,
        .source = gegl_node_create_child(root, "gegl:buffer-source"),
        .upstream = gegl_node_create_child(root, "gegl:invert-gamma"),
        .filter = gegl_node_create_child(root, operation),
        .cache = gegl_node_create_child(root, "gegl:cache"),
    };
    gegl_node_set(self.source, "buffer", buffer, NULL);
    gegl_node_link_many(self.source, self.filter, self.cache, NULL);
    logged = (messages){0};
    return self;
}

void graph_clear(graph *self)
{
    g_object_unref(self->root);
    g_object_unref(self->buffer);
}

void graph_insert_upstream(graph *self)
{
    gegl_node_link_many(self->source, self->upstream, self->filter, NULL);
}

static size_t bytes_in(const GeglRectangle *box, const Babl *format)
{
    return (size_t)box->width * box->height * babl_format_get_bytes_per_pixel(format);
}

void *render(GeglNode *node, const GeglRectangle *box, const Babl *format)
{
    void *pixels = g_malloc0(bytes_in(box, format));
    gegl_node_blit(node, 1, box, format, pixels, GEGL_AUTO_ROWSTRIDE, GEGL_BLIT_DEFAULT);
    return pixels;
}

void *render_tiles_backwards(GeglNode *node, const Babl *format, int side)
{
    const size_t pixel = babl_format_get_bytes_per_pixel(format);
    const size_t row = pixel * large.width;
    uint8_t *pixels = g_malloc0(row * large.height);

    for (int y = (large.height - 1) / side * side; y >= 0; y -= side) {
        for (int x = (large.width - 1) / side * side; x >= 0; x -= side) {
            GeglRectangle tile = {large.x + x, large.y + y, side, side};
            gegl_rectangle_intersect(&tile, &tile, &large);
            gegl_node_blit(node, 1, &tile, format, pixels + y * row + x * pixel, (int)row,
                           GEGL_BLIT_DEFAULT);
        }
    }
    return pixels;
}

static sparsehist_type type_of(const Babl *format)
{
    const char *name = babl_get_name(babl_format_get_type(format, 0));
    return g_str_equal(name, "u8")      ? SPARSEHIST_U8
           : g_str_equal(name, "u16")   ? SPARSEHIST_U16
           : g_str_equal(name, "u32")   ? SPARSEHIST_U32
           : g_str_equal(name, "half")  ? SPARSEHIST_F16
           : g_str_equal(name, "float") ? SPARSEHIST_F32
                                        : SPARSEHIST_F64;
}

sparsehist_view view_of(GeglNode *node, const Babl *format)
{
    const GeglRectangle box = gegl_node_get_bounding_box(node);
    return (sparsehist_view){
        .size = sizeof(sparsehist_view),
        .type = type_of(format),
        .channels = babl_format_get_n_components(format),
        .alpha = babl_format_has_alpha(format) ? SPARSEHIST_ALPHA_STRAIGHT : SPARSEHIST_ALPHA_NONE,
        .data = render(node, &box, format),
        .width = box.width,
        .height = box.height,
    };
}

void *equalized(GeglNode *node, const Babl *format, sparsehist_color color)
{
    const sparsehist_curve_options options = {.size = sizeof options, .color = color};
    const sparsehist_view view = view_of(node, format);
    assert_int_equal(sparsehist_equalize(NULL, &view, &view, &options, NULL), SPARSEHIST_OK);
    return view.data;
}

void assert_same_pixels(const GeglRectangle *box, const Babl *format, void *actual, void *expected)
{
    const gboolean same = memcmp(actual, expected, bytes_in(box, format)) == 0;
    g_free(actual);
    g_free(expected);
    if (!same)
        fail_msg("wrong pixels in %s", babl_get_name(format));
}

void assert_renders(GeglNode *node, const Babl *format, void *expected)
{
    const GeglRectangle box = gegl_node_get_bounding_box(node);
    assert_same_pixels(&box, format, render(node, &box, format), expected);
}
