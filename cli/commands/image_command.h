/* A command that counts an image, draws a curve from the histogram, and writes the result. */
#ifndef CLI_COMMANDS_IMAGE_COMMAND_H
#define CLI_COMMANDS_IMAGE_COMMAND_H

#include "batch/batch.h"

struct blocks;

struct curve_request {
    const sparsehist_histogram *histogram;
    const sparsehist_view *format;
    const sparsehist_curve_options *options;
    const void *parameters; /* the command's own */
};

struct image_command {
    const char *name;
    sparsehist_operation operation;
    sparsehist_status (*draw)(struct curve_request request, sparsehist_curve **curve,
                              sparsehist_error *error);
    const void *parameters;
    /* In place of `draw`, if each page has a curve of its own, for which it is read once more. */
    bool (*draw_page)(struct curve_request request, struct blocks *blocks, uint64_t page,
                      sparsehist_curve **curve);
    sparsehist_type output_type; /* without --depth; 0 is each input's */
    /* The output type under --like skimage. */
    sparsehist_type (*skimage_type)(const struct image *image);
    /* If not NULL, it may refuse a kind of page. */
    const char *(*objection_to)(const struct image *image, const void *parameters);
    /* If not NULL, it may warn of a curve that is right by the rules and will surprise. */
    const char *(*caveat_of)(struct curve_request request, const sparsehist_curve *curve);
};

/* Under --like every pixel counts. */
struct options options_for_compat(const struct options *options);

bool run_image_command(const struct image_command *command, const struct options *options,
                       struct failure *failure);

/* Its two halves, for a command that has work to do in between. End with batch_close(). */
bool open_image_batch(struct batch *batch, const char *name, const struct options *options,
                      struct failure *failure);
void run_image_batch(const struct image_command *command, struct batch *batch);

#endif
