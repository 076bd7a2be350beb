/* The second half of an image command: from curves to an output file. */
#ifndef CLI_RENDER_H
#define CLI_RENDER_H

#include "pipeline.h"

/* Leaves `*codec` NULL if the output is to have the input's format. */
bool render_choose_codec(const struct options *options, const struct codec **codec,
                         struct failure *failure);

/* Checks that the format can hold every page, then opens the output and plans the memory.
 * Call writer_close() whatever the result. */
bool render_open(struct pipeline *pipeline, const struct codec *codec, struct writer *writer);

/* Writes the round's pages through their groups' curves. */
bool render_round(struct pipeline *pipeline, struct writer *writer);

#endif
