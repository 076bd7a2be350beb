/* The second half of an image command: from curves to an output file. */
#ifndef CLI_RENDER_H
#define CLI_RENDER_H

#include "strips.h"

/* Leaves `*codec` NULL if the output is to have the input's format. */
bool render_choose_codec(const struct options *options, const struct codec **codec,
                         struct failure *failure);

/* Fails if an option is for another format. */
bool render_check_options(const struct options *options, const struct codec *codec,
                          struct failure *failure);

/* Checks that the format can hold every page, then opens the output and allocates the buffers.
 * Call writer_close() whatever the result. */
bool render_open(struct pipeline *pipeline, const struct codec *codec, struct writer *writer);

/* Writes a page through its group's curve. `blocks` are of the second pass. */
bool render_page(struct blocks *blocks, struct writer *writer, uint64_t page);

#endif
