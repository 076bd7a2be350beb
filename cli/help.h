#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "command.h"

/* For one command, or for the whole program if `command` is NULL. */
void print_help(FILE *stream, const struct command *command);

#endif
