#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "command.h"

#define HELP_SUMMARY                                                               \
    "Exact histograms and contrast operations for PNG, JPEG, TIFF, PNM and NPY,\n" \
    "at any bit depth, on the CPU or with CUDA.\n"

#define HELP_EXIT_STATUS                                    \
    "  0  done\n"                                           \
    "  1  a file could not be read, processed or written\n" \
    "  2  wrong usage\n"                                    \
    "  3  the device is not available\n"

/* For one command, or for the whole program if `command` is NULL. */
void print_help(FILE *stream, const struct command *command);

#endif
