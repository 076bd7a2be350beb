/* What a microscopy stack's description says of its TIFF directories. */
#ifndef IO_META_STACK_H
#define IO_META_STACK_H

#include "tags.h"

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

/* ImageJ's description, lines of name=value, and its block of labels, ranges and overlays. */

bool imagej_describes(const char *description);

/* tifffile's note of an array's shape. */
bool tifffile_describes(const char *description);

/* The samples of an array that tifffile stored with one directory for all planes; otherwise 0. */
uint64_t tifffile_truncated_samples(const char *description);

/* The number under a name such as "images" or "channels"; at least 1. */
uint64_t imagej_count(const char *description, const char *name);

/* Drops the display range and the calibration of values, and recounts a part. */
void imagej_rewrite_description(struct tags *tags, const struct stack_change *change);

/* Drops display ranges, and from a part what names its pages. The byte order is the file's. */
void imagej_rewrite_block(struct tags *tags, const struct stack_change *change, bool is_big_endian);

/* The OME-XML that describes an OME-TIFF file. */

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
