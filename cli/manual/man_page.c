/* Prints the man page, from the tables that --help reads. */
#include <stdio.h>
#include <string.h>

#include "commands/command.h"

static void print_text(const char *text)
{
    for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
        if (starts_line && (*text == '.' || *text == '\''))
            fputs("\\&", stdout);
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text);
    }
}

/* The help's lines are broken by hand, and some are tables. */
static void print_lines(const char *lines)
{
    puts(".nf");
    print_text(lines);
    puts(lines[strlen(lines) - 1] == '\n' ? ".fi" : "\n.fi");
}

static void print_command(const struct command *command)
{
    printf(".SS sparsehist %s ", command->name);
    print_text(command->usage);
    putchar('\n');
    print_lines(command->description);
    puts(".PP");
    print_lines(command->examples);
}

static void print_option(const struct option_spec *spec)
{
    fputs(".TP\n\\fB", stdout);
    if (spec->letter)
        printf("\\-%c, ", spec->letter);
    fputs("\\-\\-", stdout);
    print_text(spec->name);
    printf("\\fR \\fI%s\\fR", spec->value ? spec->value : "");
    bool is_for_all = (spec->commands & FOR_FILES) == FOR_FILES;
    const char *separator = " (";
    for (const struct command *const *command = commands; !is_for_all && *command; command++) {
        if ((*command)->id & spec->commands) {
            printf("%s%s", separator, (*command)->name);
            separator = ", ";
        }
    }
    puts(is_for_all ? "" : ")");
    print_lines(spec->help);
}

int main(void)
{
    printf(".TH SPARSEHIST 1 \"\" \"sparsehist %s\"\n", sparsehist_version());
    puts(".SH NAME\nsparsehist \\- exact histograms and contrast operations\n"
         ".SH SYNOPSIS\n\\fBsparsehist\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fIFILE\\fR]...\n"
         ".SH DESCRIPTION");
    print_text(HELP_SUMMARY);
    puts(".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH OPTIONS\nAn option that names no commands is for all that take files.");
    const char *section = "";
    for (const struct option_spec *spec = option_specs; spec->name; spec++) {
        if (strcmp(section, spec->section) != 0)
            printf(".SS %s\n", spec->section);
        section = spec->section;
        print_option(spec);
    }
    puts(".SH EXIT STATUS");
    print_lines(HELP_EXIT_STATUS);
    return fflush(stdout) != 0;
}
