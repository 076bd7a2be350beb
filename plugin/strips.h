/* Gives a transform the pixels that GEGL owns, a strip at a time, on GEGL's threads. */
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
    GeglBuffer *mask;   /* "Y u8", 0 where a pixel is not counted; or NULL */
} image_source;

typedef struct strip_job {
    sparsehist_transform *transform;
    sparsehist_context *context; /* the transform's */
    int threads;                 /* at most; all but the first work on forks */
    const image_source *source;
    GeglRectangle page; /* the whole image, at the source's level */

    /* NULL to add the source to the transform's next pass, which the caller ends. */
    GeglBuffer *destination;
} strip_job;

/* The CPU context of one of GEGL's threads. */
extern const sparsehist_context_options one_cpu_thread;

sparsehist_status strips_run(const strip_job *job, sparsehist_error *error);

#endif
