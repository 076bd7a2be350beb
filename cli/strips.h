/* A round's pixels, a strip at a time: from the file, or from memory if they were kept. */
#ifndef CLI_STRIPS_H
#define CLI_STRIPS_H

#include "pipeline.h"

/* Set `pipeline` and `is_second_pass`, and zero the rest. */
struct strips {
    struct pipeline *pipeline;
    bool is_second_pass;
    struct image image;
    struct strip room;  /* for the page if it is kept, otherwise for a strip or two */
    uint64_t room_used; /* in rows */
    uint64_t step;
    uint64_t next_row;
    uint64_t rows;
    size_t kept_bytes; /* of the pages so far */
};

/* Checks and takes the memory for the pipeline's pixels. `output_type` may be 0, for their own. */
bool strips_plan(struct pipeline *pipeline, sparsehist_type output_type);

/* The rows in a strip of a page. */
uint64_t strips_step(const struct pipeline *pipeline, const struct image *image);

/* Pages must come in order. */
bool strips_start_page(struct strips *strips, uint64_t page);

/* False after the page's last, or with the pipeline's `failure` set. */
bool strips_next(struct strips *strips, struct strip *strip);

/* With the file's own mask, unless transparent pixels count. */
sparsehist_view strips_view(const struct strips *strips, struct strip strip);

/* The same two for counting: the view also has the user's mask. */
bool strips_start_counting(struct strips *strips, uint64_t page);
bool strips_next_to_count(struct strips *strips, sparsehist_view *view);

#endif
