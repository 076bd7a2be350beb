/* The calls that count, draw and apply in one go differ only in how they draw. */
#ifndef SPARSEHIST_OPERATION_H
#define SPARSEHIST_OPERATION_H

#include "backend.h"
#include "view.h"

/* Images of a batch that go to the card together. */
struct pages {
    const sparsehist_view *image; /* the format and size of each */
    struct block block;
    sparsehist_histogram *histograms[BLOCK_MAX_PAGES];
    sparsehist_curve *curves[BLOCK_MAX_PAGES];
    uint32_t failed; /* the page whose curve could not be drawn, if one could not */
};

struct operation {
    /* `image` has the format and size of what the curve will be applied to. */
    sparsehist_status (*draw)(const struct operation *operation,
                              const sparsehist_histogram *histogram, const sparsehist_view *image,
                              sparsehist_curve **curve);
    const void *parameters;
    sparsehist_operation kind;
    /* Only where a curve depends on the place: then each page has its own, and drawing it reads
     * the pixels. This does that for several at once. */
    sparsehist_status (*draw_pages)(const struct operation *operation, struct pages *pages);
    /* With it: the bins of all tiles of one channel of a page. */
    uint64_t (*tile_bins)(const struct operation *operation, const sparsehist_view *page);

    sparsehist_context *context;
    sparsehist_error *error;
    sparsehist_curve_options options; /* the caller's, with the destination's type */
};

/* Of `operation`, all but the options are filled in. */
sparsehist_status operation_run(struct operation operation, const sparsehist_view *source,
                                const sparsehist_view *destination,
                                const sparsehist_curve_options *options);

/* Those pixels times its passes, which is what progress counts. */
uint64_t operation_work(const struct operation *operation, uint64_t pixels);

/* A view, as it was given and as it was read. */
struct operand {
    sparsehist_view given;
    struct view view;
};

sparsehist_view operand_page(const struct operand *operand, uint64_t page);

/* All pages share a histogram. */
sparsehist_status operation_on_image(const struct operation *operation,
                                     const sparsehist_view *source,
                                     const sparsehist_view *destination);

/* Each page is an image. The operation's context and error are not NULL. */
sparsehist_status operation_on_batch(const struct operation *operation,
                                     const struct operand *source,
                                     const struct operand *destination);

#endif
