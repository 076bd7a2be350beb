/* Which values a plot shows, and how they are grouped, so that it reads well for ten or millions.
 */
#ifndef CLI_LAYOUT_H
#define CLI_LAYOUT_H

#include "frame.h"

enum {
    FEW_VALUES = 48
};

/* Samples from `left` to `right`, which are equal for a single value. */
struct column {
    long double left;
    long double right;
    uint64_t count;
};

struct trace {
    const sparsehist_series *series;
    struct column *columns; /* ascending; none is empty */
    size_t column_count;
    uint64_t below; /* samples left of the plot */
    uint64_t outside;
};

struct layout {
    struct trace *traces;
    uint32_t trace_count;
    bool hides_alpha;
    struct scale values;
    long double column_width; /* 0 if each value stands alone */
    long double min_gap;      /* between two such values */
    bool is_binned;
};

/* False if memory is short. Call layout_free() whatever the result. */
bool layout_make(struct layout *layout, const struct listing *listing);
void layout_free(struct layout *layout);

#endif
