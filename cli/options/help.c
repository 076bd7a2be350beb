#include "commands/command.h"

#include <string.h>

#include "report/messages.h"

enum {
    HELP_COLUMN = 26
};

static void print_heading(FILE *stream, const char *heading)
{
    fputc('\n', stream);
    print_styled(stream, STYLE_BOLD, "%s:", heading);
    fputc('\n', stream);
}

static void print_option(FILE *stream, const struct option_spec *spec)
{
    int column =
        spec->letter ? fprintf(stream, "  -%c, ", spec->letter) : fprintf(stream, "      ");
    column += fprintf(stream, "--%s %s", spec->name, spec->value ? spec->value : "");
    for (const char *line = spec->help; *line; column = 0) {
        int length = (int)strcspn(line, "\n");
        fprintf(stream, "%*s%.*s\n", HELP_COLUMN - column, "", length, line);
        line += length + (line[length] ? 1 : 0);
    }
}

static void print_command_help(FILE *stream, const struct command *command)
{
    print_styled(stream, STYLE_BOLD, "Usage:");
    fprintf(stream, " sparsehist %s %s\n\n%s", command->name, command->usage, command->description);
    const char *section = "";
    for (const struct option_spec *spec = option_specs; spec->name; spec++) {
        if (!(spec->commands & command->id))
            continue;
        if (strcmp(section, spec->section) != 0)
            print_heading(stream, spec->section);
        section = spec->section;
        print_option(stream, spec);
    }
    print_heading(stream, "Examples");
    fputs(command->examples, stream);
}

static void print_overview(FILE *stream)
{
    print_styled(stream, STYLE_BOLD, "Usage:");
    fputs(" sparsehist COMMAND [OPTION]... [FILE]...\n\n" HELP_SUMMARY, stream);
    print_heading(stream, "Commands");
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    print_heading(stream, "Examples");
    fputs("  sparsehist count photo.jpg\n"
          "  sparsehist count mask.png --key color --top 10\n"
          "  sparsehist equalize scan.png -o out.png\n"
          "  sparsehist stretch heights.tif -o map.png --depth u8\n",
          stream);
    print_heading(stream, "Exit status");
    fputs(HELP_EXIT_STATUS "\n"
                           "'sparsehist COMMAND --help' lists a command's options;\n"
                           "'sparsehist --version' shows the version.\n",
          stream);
}

void print_help(FILE *stream, const struct command *command)
{
    if (command)
        print_command_help(stream, command);
    else
        print_overview(stream);
}
