/* Pieces of a Deflate stream that can be made apart and joined: each starts and ends at a whole
 * byte, refers to no other, and is not the last. */
#ifndef CLI_PNG_DEFLATE_H
#define CLI_PNG_DEFLATE_H

#include <stddef.h>
#include <stdint.h>

/* The room that either needs for `size` bytes, which is at most 2^30. */
size_t deflate_room(size_t size);

/* These return the piece's size, or 0 if memory is short. */
size_t deflate_with_matches(const uint8_t *bytes, size_t size, uint8_t *out);

/* Huffman codes alone. Matches in a photograph's noise cost time, and more bits than they save. */
size_t deflate_without_matches(const uint8_t *bytes, size_t size, uint8_t *out);

/* About what the second would return. */
size_t deflate_estimate(const uint8_t *bytes, size_t size);

#endif
