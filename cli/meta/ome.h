/* The OME-XML that describes an OME-TIFF file. */
#ifndef CLI_OME_H
#define CLI_OME_H

#include "stack.h"
#include "tags.h"

bool ome_describes(const char *description);

/* Fills the places of those of `count` directories that the description knows. `samples` is the
 * number in each pixel of the first directory. */
void ome_place_planes(const char *description, uint32_t samples, struct plane_place *places,
                      uint64_t count);

/* NULL if OME has no such type. */
const char *ome_type_name(sparsehist_type type);

/* Whether ome_rewrite() can describe a part of the file. */
bool ome_can_describe_part(const char *description);

/* Gives the description the output's type and size, and frees it of the input's file name. */
void ome_rewrite(struct tags *tags, const struct stack_change *change);

#endif
