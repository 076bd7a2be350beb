/* What an output's directories are to be like. They follow a TIFF input wherever they can. */
#ifndef CLI_TIFF_PLAN_H
#define CLI_TIFF_PLAN_H

#include "contents.h"

/* One directory of a page. */
struct tiff_plan {
    struct tiff_layout layout;
    const struct tiff_directory *origin; /* NULL unless the input is a TIFF */
    uint64_t order;                      /* directories are listed by this, and then as written */
};

/* How many directories a page takes, its mask apart: more than one if its channels came so, and
 * the output's description can say so too. */
size_t tiff_plan_members(const struct writer *writer, uint64_t page);

struct tiff_plan tiff_plan_member(const struct writer *writer, const struct image *image,
                                  uint64_t page, size_t member);
struct tiff_plan tiff_plan_mask(const struct tiff_plan *first_member);

/* The samples that a photometric interpretation speaks of; any others are extra. */
uint32_t tiff_named_samples(uint16_t photometric, const struct tiff_directory *origin);

/* Where alpha goes among a pixel's samples. */
uint32_t tiff_plan_alpha_sample(const struct writer *writer);

/* Whether the output keeps the input's ImageJ or OME description. */
bool tiff_plan_keeps_stack(const struct writer *writer);

static inline bool tiff_plan_is_part(const struct writer *writer)
{
    return writer->options.page_count < writer->origin->page_count;
}

/* All the tags of a directory of the current page, but for the places of its chunks. */
bool tiff_plan_tags(const struct writer *writer, const struct tiff_plan *plan, struct tags *tags);

/* Adds a stack's description to the tags of the first directory. */
void tiff_plan_stack_tags(const struct writer *writer, struct tags *tags);

#endif
