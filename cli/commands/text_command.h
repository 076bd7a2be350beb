/* A command that prints something of each file, or of all together, to one output. */
#ifndef CLI_COMMANDS_TEXT_COMMAND_H
#define CLI_COMMANDS_TEXT_COMMAND_H

#include "batch/batch.h"
#include "report/listing.h"

/* Where one file's text goes. */
struct printer {
    FILE *stream;
    const struct text_format *format;
    uint64_t flags;            /* of sparsehist_save_options, that all files share */
    struct progress *progress; /* to be paused for printing; NULL if the stream is in memory */
};

struct text_command {
    const struct text_format *formats;
    const struct text_format *format; /* NULL if the output is to decide */
    struct input_policy input_policy;
    bool (*print_file)(struct job *job, const struct printer *printer);
    /* Under --scope all, in its place: leaves the file's histogram in the job. */
    bool (*count_file)(struct job *job, void *unused);
    bool needs_every_file; /* without which there is no output */
    bool is_serial;
};

/* Leaves `*format` NULL if the output is to decide. */
bool choose_text_format(const struct text_format *formats, const struct options *options,
                        const struct text_format **format, struct failure *failure);

/* The same for histograms, with the checks of the options that shape them. */
bool choose_histogram_format(const struct options *options, const struct text_format **format,
                             struct failure *failure);

/* Checks that the format and the options suit the histogram, and prints it. `name` is to blame. */
bool print_listing(const struct printer *printer, struct listing *listing, const char *name,
                   struct failure *failure);

bool run_text_command(const struct text_command *command, const struct options *options,
                      struct failure *failure);

/* Such a command that counts an image and prints something of each histogram. */
bool run_listing_command(const struct text_format *formats, const struct text_format *format,
                         const struct options *options, struct failure *failure);

#endif
