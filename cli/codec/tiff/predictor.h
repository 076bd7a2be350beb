/* A row of a chunk as its compressed stream holds it. */
#ifndef CLI_TIFF_PREDICTOR_H
#define CLI_TIFF_PREDICTOR_H

#include "directory.h"

/* Applies the predictor, and turns the samples round if the file `is_swapped`. `buffer` holds a
 * row. All three are aligned for the samples. */
void tiff_predict_row(const struct tiff_layout *layout, bool is_swapped, const uint8_t *row,
                      uint8_t *buffer, uint8_t *out);

#endif
