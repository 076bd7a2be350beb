/* From the words of the command line to a command and its options, by the GNU conventions.
 * getopt_long() would accept abbreviations, which each new option could break. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "command.h"

/* `words` ends with NULL. `*command` is NULL if none is named, and is set even on failure. */
bool parse_arguments(char *const *words, const struct command **command, struct options *options,
                     struct failure *failure);

#endif
