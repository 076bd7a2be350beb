/* Reading pixels that GEGL owns, a strip at a time, on GEGL's threads. */
#ifndef SPARSEHIST_PLUGIN_STRIPS_H
#define SPARSEHIST_PLUGIN_STRIPS_H

#include <gegl.h>
#include <sparsehist.h>

typedef struct image_source {
    GeglBuffer *buffer; /* holds all of `box`; or NULL, to have `node` render it band by band */
    GeglNode *node;
    const Babl *format; /* from format.h */
    GeglRectangle box;  /* not empty; in the pixels of `level` */
    int level;          /* GEGL's mipmap level, 2^level times smaller; 0 without a buffer */
} image_source;

/* What one thread keeps from strip to strip. */
typedef struct strip_worker {
    sparsehist_context *context;
    void *state; /* the job's; NULL at first */
    sparsehist_error error;
} strip_worker;

typedef struct strip_job strip_job;

struct strip_job {
    const char *deed; /* for the debug log */
    /* Runs on any thread, and may overwrite the strip. */
    sparsehist_status (*visit)(const strip_job *self, strip_worker *worker,
                               const sparsehist_view *strip, const GeglRectangle *box);
    /* Optional. Runs on the caller's thread for each worker with a state, and frees that. */
    sparsehist_status (*finish)(strip_job *self, strip_worker *worker);
};

/* Runs on `cuda` or, where that is NULL, on GEGL's threads. */
sparsehist_status strips_run(strip_job *job, const image_source *source, sparsehist_context *cuda,
                             sparsehist_error *error);

#endif
