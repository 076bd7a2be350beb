/* A round's pixels, a block at a time: from the file, or from memory if they were kept. */
#ifndef CLI_PIPELINE_BLOCKS_H
#define CLI_PIPELINE_BLOCKS_H

#include "pipeline.h"

/* Set `pipeline` and `is_second_pass`, and zero the rest. */
struct blocks {
    struct pipeline *pipeline;
    bool is_second_pass;
    struct image image;
    struct block buffer; /* for the page if it is kept, otherwise for a block or two */
    uint64_t rows_used;  /* of the buffer */
    uint64_t step;
    uint64_t next_row;
    uint64_t rows;
    size_t kept_bytes; /* of the pages so far */
};

/* Checks and takes the memory for the pipeline's pixels. `output_type` may be 0, for their own. */
bool blocks_allocate(struct pipeline *pipeline, sparsehist_type output_type);

/* The rows in a block of a page. */
uint64_t blocks_step(const struct pipeline *pipeline, const struct image *image);

/* Pages must come in order. */
bool blocks_start_page(struct blocks *blocks, uint64_t page);

/* False after the page's last, or with the pipeline's `failure` set. */
bool blocks_next(struct blocks *blocks, struct block *block);

/* With the file's own mask, unless transparent pixels count. */
sparsehist_view blocks_view(const struct blocks *blocks, struct block block);

/* The same two for counting: the view also has the user's mask. */
bool blocks_start_counting(struct blocks *blocks, uint64_t page);
bool blocks_next_to_count(struct blocks *blocks, sparsehist_view *view);

#endif
