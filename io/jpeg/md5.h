/* MD5, by which a packet names its extended XMP. */
#ifndef IO_JPEG_MD5_H
#define IO_JPEG_MD5_H

#include "io/util/bytes.h"

/* As 32 hexadecimal digits in upper case, and a NUL. */
void md5_text(const uint8_t *data, size_t size, char text[33]);

#endif
