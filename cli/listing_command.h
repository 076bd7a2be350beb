/* A command that counts an image and prints something of each histogram. */
#ifndef CLI_LISTING_COMMAND_H
#define CLI_LISTING_COMMAND_H

#include "output.h"
#include "text/listing.h"

/* Leaves `*format` NULL if the output is to decide. */
bool choose_text_format(const struct text_format *formats, const struct options *options,
                        const struct text_format **format, struct failure *failure);

/* The same for histograms, with the checks of the options that shape them. */
bool choose_histogram_format(const struct options *options, const struct text_format **format,
                             struct failure *failure);

/* `format`, or else the one of `formats` that suits the output. */
const struct text_format *format_for_output(const struct text_format *formats,
                                            const struct text_format *format,
                                            const struct output *output);

/* Checks that the format and the options suit the histogram, and prints it. `name` is to blame. */
bool print_listing(struct output *output, const struct text_format *format, struct listing *listing,
                   const char *name);

bool run_listing_command(const struct text_format *formats, const struct text_format *format,
                         const struct options *options, struct failure *failure);

#endif
