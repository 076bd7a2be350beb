/* EXIF: a small TIFF file whose second directory, if any, is a thumbnail. */
#include <string.h>

#include "ifd.h"
#include "imagej.h"
#include "metadata.h"
#include "ome.h"

static bool locates_thumbnail(uint16_t code, uint16_t type)
{
    (void)type;
    return code == TIFFTAG_JPEGIFOFFSET || code == TIFFTAG_JPEGIFBYTECOUNT;
}

static void drop_thumbnail(struct bytes *block, const struct ifd_source *source,
                           const struct ifd *first)
{
    struct ifd second;
    ifd_read(source, first->next, locates_thumbnail, &second);
    uint64_t start = tags_number(&second.tags, TIFFTAG_JPEGIFOFFSET, 0);
    uint64_t size = tags_number(&second.tags, TIFFTAG_JPEGIFBYTECOUNT, 0);
    tags_free(&second.tags);
    memset(block->data + first->next_link, 0, ifd_offset_size(source->format));

    /* Editors leave stale offsets behind, so only what looks like a whole JPEG is wiped. */
    if (size < 4 || start > block->size || size > block->size - start ||
        memcmp(block->data + start, "\xff\xd8", 2) != 0)
        return;
    if (start + size + 1 >= block->size)
        block->size = start;
    else if (memcmp(block->data + start + size - 2, "\xff\xd9", 2) == 0)
        memset(block->data + start, 0, size);
}

void metadata_set_exif(struct metadata *metadata, const uint8_t *block, size_t size)
{
    if (metadata->exif.size > 0)
        return;
    bytes_add(&metadata->exif, block, size);
    struct ifd_source source = {.memory = metadata->exif.data, .size = metadata->exif.size};
    uint64_t offset;
    struct ifd first = {0};
    if (ifd_read_header(&source, &offset) && ifd_read(&source, offset, tag_is_portable, &first) &&
        first.next != 0)
        drop_thumbnail(&metadata->exif, &source, &first);

    /* What the file says in its own way comes first. */
    tags_copy(&first.tags, &metadata->tags, NULL);
    tags_free(&metadata->tags);
    metadata->tags = first.tags;
}

static bool is_orientation(uint16_t code)
{
    return code == TIFFTAG_ORIENTATION;
}

static bool is_resolution(uint16_t code)
{
    return code == TIFFTAG_XRESOLUTION || code == TIFFTAG_YRESOLUTION ||
           code == TIFFTAG_RESOLUTIONUNIT;
}

static bool says_more_than_resolution(uint16_t code)
{
    switch (code) {
    case TIFFTAG_DOCUMENTNAME:
    case TIFFTAG_IMAGEDESCRIPTION:
    case TIFFTAG_MAKE:
    case TIFFTAG_MODEL:
    case TIFFTAG_ORIENTATION:
    case TIFFTAG_SOFTWARE:
    case TIFFTAG_DATETIME:
    case TIFFTAG_ARTIST:
    case TIFFTAG_COPYRIGHT:
    case TIFFTAG_EXIFIFD:
    case TIFFTAG_GPSIFD:
        return true;
    default:
        return code >= TAG_WINDOWS_TITLE && code <= TAG_WINDOWS_SUBJECT;
    }
}

static bool write_if_fits(const struct tags *tags, size_t max, struct bytes *block)
{
    const struct ifd_format format = {0};
    bytes_free(block);
    ifd_write_header(block, format, 8);
    ifd_write(block, 0, format, tags, false);
    return block->size <= max;
}

/* Gives up the largest things first, and the orientation never. */
static bool write_most_of(struct tags *tags, size_t max, struct bytes *block)
{
    if (write_if_fits(tags, max, block))
        return true;
    struct tag *exif = tags_find(tags, TIFFTAG_EXIFIFD);
    if (exif && exif->child)
        tags_remove(exif->child, EXIFTAG_MAKERNOTE);
    tags_remove(tags, TIFFTAG_IMAGEDESCRIPTION);
    if (!write_if_fits(tags, max, block)) {
        struct tags orientation = {0};
        tags_copy(&orientation, tags, is_orientation);
        write_if_fits(&orientation, max, block);
        tags_free(&orientation);
    }
    return false;
}

bool metadata_exif_block(const struct metadata *metadata, size_t max, struct bytes *block)
{
    if (metadata->exif.size > 0 && metadata->exif.size <= max) {
        bytes_add(block, metadata->exif.data, metadata->exif.size);
        return true;
    }
    struct tags tags = {0};
    tags_copy(&tags, &metadata->tags, says_more_than_resolution);
    const char *description = tags_text(&tags, TIFFTAG_IMAGEDESCRIPTION);
    if (imagej_describes(description) || ome_describes(description) ||
        tifffile_describes(description))
        tags_remove(&tags, TIFFTAG_IMAGEDESCRIPTION);
    if (tags_number(&tags, TIFFTAG_ORIENTATION, 0) == ORIENTATION_TOPLEFT && tags.count == 1)
        tags_remove(&tags, TIFFTAG_ORIENTATION);
    bool fits = true;
    if (tags.count > 0 || tags.failed) {
        tags_copy(&tags, &metadata->tags, is_resolution);
        fits = write_most_of(&tags, max, block);
    }
    tags_free(&tags);
    return fits;
}
