/* A command that counts an image and prints something of each histogram. */
#ifndef CLI_LISTING_COMMAND_H
#define CLI_LISTING_COMMAND_H

#include "text_command.h"

bool run_listing_command(const struct text_format *formats, const struct text_format *format,
                         const struct options *options, struct failure *failure);

#endif
