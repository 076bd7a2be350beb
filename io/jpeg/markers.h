/* Metadata in JPEG's markers. These call libjpeg, and so may leave by longjmp(). */
#ifndef IO_JPEG_MARKERS_H
#define IO_JPEG_MARKERS_H

#include <stdio.h>

#include <jpeglib.h>

#include "io/meta/xmp.h"
#include "io/reader.h"
#include "io/writer.h"

/* The `storage` of a JPEG's description. */
struct jpeg_storage {
    uint8_t sampling[4][2];       /* each component's, in x and y */
    uint16_t quantization[2][64]; /* of luma and of chroma */
    bool is_ycck;
};

/* Before and after the header is read. */
void jpeg_request_markers(j_decompress_ptr jpeg);
void jpeg_take_markers(j_decompress_ptr jpeg, struct metadata *metadata);

/* What the XMP that was taken says. */
struct xmp_attachments jpeg_xmp_claims(const struct metadata *metadata);

/* Before and after compression starts. The buffers are for the caller to free. */
void jpeg_choose_density(j_compress_ptr jpeg, const struct metadata *metadata);
void jpeg_put_markers(j_compress_ptr jpeg, const struct writer *writer, struct bytes buffers[2]);

#endif
