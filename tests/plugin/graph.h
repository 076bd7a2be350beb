/* A small GEGL graph around one of our operations, and what it should render. */
#ifndef SPARSEHIST_TESTS_PLUGIN_GRAPH_H
#define SPARSEHIST_TESTS_PLUGIN_GRAPH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gegl-plugin.h>
#include <sparsehist.h>

#define TEST(name) static void name(void **state G_GNUC_UNUSED)
#define RGBA8 babl_format("R'G'B'A u8")

extern const GeglRectangle small;
extern const GeglRectangle large; /* more than one strip, and off the tile grid on every side */

/* buffer -> source -> upstream -> filter -> cache */
typedef struct graph {
    GeglNode *root;
    GeglBuffer *buffer;
    GeglNode *source;
    GeglNode *upstream; /* renders only what it is asked for, where `source` hands over all */
    GeglNode *filter;
    GeglNode *cache;
} graph;

/* What the operation has logged since the last graph was made. */
typedef struct messages {
    int64_t counted_pixels;
    int64_t tiled_pixels; /* in the second pass of CLAHE */
    int warnings;
    char warning[600]; /* the latest */
} messages;

extern messages logged;

void start_gegl(void);
void stop_gegl(void);

/* Seeded noise of low contrast that brightens downwards, so that each region has a histogram of
 * its own. With alpha, some pixels are transparent. */
GeglBuffer *noise_new(const GeglRectangle *box, const Babl *format);

/* Takes over `buffer`. */
graph graph_of(const char *operation, GeglBuffer *buffer);
#define graph_new(buffer) graph_of("sparsehist:equalize", buffer)
void graph_clear(graph *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(graph, graph_clear)

/* Puts `upstream` between the source and the operation. It inverts the image. */
void graph_insert_upstream(graph *self);

void *render(GeglNode *node, const GeglRectangle *box, const Babl *format);

/* The box `large` of `node`, from its last square of `side` pixels to its first. */
void *render_tiles_backwards(GeglNode *node, const Babl *format, int side);

/* The whole output of `node`, read as `format`. The caller frees its data. */
sparsehist_view view_of(GeglNode *node, const Babl *format);

/* The library's result for the whole output of `node`, read as `format`. */
void *equalized(GeglNode *node, const Babl *format, sparsehist_color color);

/* Frees both. */
void assert_same_pixels(const GeglRectangle *box, const Babl *format, void *actual, void *expected);

/* `node` renders `expected`, which this frees. */
void assert_renders(GeglNode *node, const Babl *format, void *expected);

#endif
