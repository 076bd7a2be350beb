/* The second half of an image command: from transforms to an output file. */
#ifndef CLI_PIPELINE_RENDER_H
#define CLI_PIPELINE_RENDER_H

#include "blocks.h"
#include "io/writer.h"

/* Leaves `*format` NULL if the output is to have the input's format. */
bool render_choose_format(const struct options *options, const struct format **format,
                          struct failure *failure);

/* Fails if an option is for another format. */
bool render_check_options(const struct options *options, const struct format *format,
                          struct failure *failure);

/* Checks that the format can hold every page, then opens the output and allocates the buffers.
 * Call writer_close() whatever the result. */
bool render_open(struct pipeline *pipeline, const struct format *format, struct writer *writer);

/* Writes a page through its group's transform. `blocks` are of the second pass. */
bool render_page(struct blocks *blocks, struct writer *writer, uint64_t page);

#endif
