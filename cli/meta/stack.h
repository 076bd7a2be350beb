/* What a microscopy stack's description says of its TIFF directories. */
#ifndef CLI_STACK_H
#define CLI_STACK_H

#include <sparsehist.h>
#include <stdbool.h>

/* The directories of one series and position are the channels of one page. */
struct plane_place {
    uint64_t series;
    uint64_t position;
    uint64_t channel;
};

#define DIRECTORY_DROPPED UINT64_MAX

/* What an output holds, for its description to say. */
struct stack_change {
    sparsehist_type type; /* 0 if each page has its input's */
    bool is_part;         /* only some pages; then each has its channels one after the other */
    uint64_t pages;
    uint64_t planes; /* in each page */
    /* Of a whole file: where each of the input's directories goes, or DIRECTORY_DROPPED. */
    const uint64_t *new_numbers;
    uint64_t directory_count;
};

#endif
