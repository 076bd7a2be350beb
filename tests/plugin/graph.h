/* A small GEGL graph around sparsehist:equalize, and what it should render. */
#ifndef SPARSEHIST_TESTS_PLUGIN_GRAPH_H
#define SPARSEHIST_TESTS_PLUGIN_GRAPH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gegl-plugin.h>
#include <sparsehist.h>

/* buffer -> source -> upstream -> equalize -> cache */
typedef struct graph {
    GeglNode *root;
    GeglBuffer *buffer;
    GeglNode *source;
    GeglNode *upstream; /* renders only what it is asked for, where `source` hands over all */
    GeglNode *equalize;
    GeglNode *cache;
} graph;

/* What the operation has logged since the last graph_new(). */
typedef struct messages {
    int64_t counted_pixels;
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
graph graph_new(GeglBuffer *buffer);
void graph_clear(graph *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(graph, graph_clear)

/* Puts `upstream` between the source and the operation. It inverts the image. */
void graph_insert_upstream(graph *self);

void *render(GeglNode *node, const GeglRectangle *box, const Babl *format);

/* The library's result for the whole output of `node`, read as `format`. */
void *equalized(GeglNode *node, const Babl *format, sparsehist_color color);

/* `node` renders `expected`, which this frees. */
void assert_renders(GeglNode *node, const Babl *format, void *expected);

#endif
