#ifndef SPARSEHIST_HISTOGRAM_H
#define SPARSEHIST_HISTOGRAM_H

#include "tally.h"

struct series {
    sparsehist_series shown; /* first, so that a caller's pointer to it leads back here */
    sparsehist_type type;
    uint32_t channels[KEY_MAX_PARTS]; /* of each component */
    struct tally tally;
};

struct sparsehist_histogram {
    sparsehist_type type;
    sparsehist_key key;
    sparsehist_color color; /* the mode that it was counted for, or AUTO */
    uint32_t series_count;
    struct series series[];
};

/* With zeroed series. NULL if memory is short. */
sparsehist_histogram *histogram_new(sparsehist_type type, sparsehist_key key,
                                    sparsehist_color color, uint32_t series_count);

/* Gives a series its tally, the result of looking at `pixels` pixels. */
void series_adopt(struct series *series, struct tally tally, uint64_t pixels);

const char *key_name(sparsehist_key key);

#endif
