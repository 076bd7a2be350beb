/* Single samples of any type, for the little arithmetic that the command does itself. */
#ifndef CLI_SAMPLE_H
#define CLI_SAMPLE_H

#include "image.h"

/* Integers beyond 2^53 are rounded. */
double sample_as_double(sparsehist_type type, const uint8_t *sample);

/* To the nearest value of a float type. */
void sample_store_float(sparsehist_type type, double value, uint8_t *sample);

/* Converts as nodata is converted. False, with the sample untouched, if the type cannot hold it. */
bool sample_from_number(sparsehist_type type, sparsehist_number number, uint8_t *sample);

#endif
