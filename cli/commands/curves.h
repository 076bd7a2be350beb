/* An image command's way from pixels to curves. */
#ifndef CLI_COMMANDS_CURVES_H
#define CLI_COMMANDS_CURVES_H

#include "image_command.h"
#include "pipeline/blocks.h"

enum {
    MAX_SHARED_CURVES = 16
};

struct shared_curve {
    struct image image;
    bool has_nan;
    sparsehist_curve *curve;
};

/* A histogram that serves all files, and the curves drawn from it so far, one for each kind of
 * image: drawing may take longer than a file does. */
struct given {
    sparsehist_histogram *histogram; /* NULL if each file has its own */
    pthread_mutex_t lock;
    size_t curve_count;
    struct shared_curve curves[MAX_SHARED_CURVES];
};

void given_free(struct given *given);

/* Wrong usage must show before anything is written. */
bool options_suit_all_pages(const struct image_command *command, struct pipeline *pipeline);

/* Gives each group of the round the counter that its curve needs. */
bool create_counters(const struct image_command *command, struct pipeline *pipeline);

bool draw_group_curve(const struct image_command *command, struct pipeline *pipeline,
                      struct given *given, struct group *group);

/* Takes a copy of the blocks, so that the original still stands before the page. */
bool draw_page_curve(const struct image_command *command, struct blocks blocks,
                     const struct given *given, uint64_t page);

#endif
