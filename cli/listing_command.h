/* A command that counts an image and prints something of each histogram. */
#ifndef CLI_LISTING_COMMAND_H
#define CLI_LISTING_COMMAND_H

#include "text/listing.h"

bool run_listing_command(const struct text_format formats[TEXT_FORMATS],
                         const struct options *options, struct failure *failure);

#endif
