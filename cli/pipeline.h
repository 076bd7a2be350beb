/* One file's way through the library:
 *
 *     reader --strips--> counter --> histogram --> curve --strips--> writer
 */
#ifndef CLI_PIPELINE_H
#define CLI_PIPELINE_H

#include "codec/codec.h"
#include "options.h"
#include "report.h"

struct pipeline {
    const struct options *options;
    struct failure *failure;
    sparsehist_context *context;
    struct stopwatch stopwatch;

    struct input input;
    struct reader reader;
    struct image image;     /* the reader's, with the user's corrections */
    sparsehist_view format; /* the same, for the library */
    uint8_t *pixels;        /* the whole image, or the latest strip */
    struct output output;
};

/* Starts the device, reads the input's header and checks the options against it.
 * Call pipeline_close() whatever the result. */
bool pipeline_open(struct pipeline *pipeline, const struct options *options,
                   struct failure *failure);
void pipeline_close(struct pipeline *pipeline);

/* Call this before the work, so that a bad path costs no time. */
bool pipeline_open_output(struct pipeline *pipeline);

/* Counts the image a strip at a time. */
bool pipeline_count(struct pipeline *pipeline, sparsehist_counter *counter,
                    sparsehist_histogram **histogram);

/* Counts the image and keeps it for pipeline_apply(). */
bool pipeline_load_and_count(struct pipeline *pipeline, sparsehist_counter *counter,
                             sparsehist_histogram **histogram);

/* What pipeline_apply() will write. */
struct image pipeline_result(const struct pipeline *pipeline);
bool pipeline_apply(struct pipeline *pipeline, const sparsehist_curve *curve,
                    const struct codec *codec);

/* Commits the output and, with --verbose, says how the work went. */
bool pipeline_finish(struct pipeline *pipeline);

/* Blames the input for a library's error. Returns false. */
bool pipeline_fail(struct pipeline *pipeline, const sparsehist_error *error);

#endif
