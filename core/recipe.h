/* From the key that a caller asks for to the recipes that the back ends follow. */
#ifndef SPARSEHIST_RECIPE_H
#define SPARSEHIST_RECIPE_H

#include "format.h"
#include "rules/key.h"

struct key_choice {
    sparsehist_key key;
    struct selection channels;
    sparsehist_color for_color; /* the mode of the curve that will follow, or AUTO for none */
};

sparsehist_status key_choice_read(const sparsehist_count_options *options,
                                  const struct format *format, struct key_choice *choice,
                                  sparsehist_error *error);

sparsehist_status key_choice_for_curve(sparsehist_operation operation,
                                       const sparsehist_curve_options *options,
                                       const struct format *format, struct key_choice *choice,
                                       sparsehist_error *error);

static inline uint32_t key_choice_series(const struct key_choice *choice)
{
    return choice->key == SPARSEHIST_KEY_CHANNELS ? choice->channels.count : 1;
}

struct key_recipe recipe_for_series(const struct key_choice *choice, const struct format *format,
                                    uint32_t series);

#endif
