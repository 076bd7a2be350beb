/* A command is one cmd_*.c file and a row in command.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options.h"

struct command {
    const char *name;
    enum command_set id;
    const char *summary;
    const char *usage;
    const char *description;
    const char *examples;
    bool (*run)(const struct options *options, struct failure *failure);
};

extern const struct command count_command, stats_command, equalize_command, clahe_command,
    stretch_command, match_command, merge_command, compare_command, devices_command;

/* Ends with NULL. */
extern const struct command *const commands[];

/* NULL if there is none. */
const struct command *command_named(const char *name);

#endif
