#include "command.h"

#include <string.h>

const struct command *const commands[] = {
    &count_command, &stats_command, &equalize_command, &clahe_command,   &stretch_command,
    &match_command, &merge_command, &compare_command,  &devices_command, NULL};

const struct command *command_named(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}
