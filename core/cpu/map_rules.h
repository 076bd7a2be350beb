/* Mapping any span by the rules, a sample or a pixel at a time. `visible` marks the pixels that
 * are not transparent, as span_not_transparent() does. */
#ifndef SPARSEHIST_CPU_MAP_RULES_H
#define SPARSEHIST_CPU_MAP_RULES_H

#include "span.h"

/* One colour channel, under MAP_EACH. */
void map_channel_by_rules(const struct mapping *mapping, const struct span *span, uint32_t channel,
                          const uint8_t *visible);

/* Red, green and blue, under MAP_VALUE and MAP_LUMA. */
void map_rgb_by_rules(const struct mapping *mapping, const struct span *span,
                      const uint8_t *visible);

void map_alpha_by_rules(const struct mapping *mapping, const struct span *span);

#endif
