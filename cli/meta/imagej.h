/* ImageJ's description, lines of name=value, and its block of labels, ranges and overlays. */
#ifndef CLI_IMAGEJ_H
#define CLI_IMAGEJ_H

#include "stack.h"
#include "tags.h"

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

#endif
