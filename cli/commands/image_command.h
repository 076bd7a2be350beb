/* A command that applies an operation to each image and writes the result. */
#ifndef CLI_COMMANDS_IMAGE_COMMAND_H
#define CLI_COMMANDS_IMAGE_COMMAND_H

#include "batch/batch.h"
#include "pipeline/transform.h"

/* Under --like every pixel counts. */
struct options options_for_compat(const struct options *options);

/* 0 without --clip, and INFINITY for none. */
bool read_clip(const struct options *options, double *clip, struct failure *failure);

bool run_image_command(const char *name, struct operation operation, const struct options *options,
                       struct failure *failure);

/* Its two halves, for a command that has work to do in between. End with batch_close(). */
bool open_image_batch(struct batch *batch, const char *name, const struct options *options,
                      struct failure *failure);
void run_image_batch(struct operation operation, struct batch *batch);

#endif
