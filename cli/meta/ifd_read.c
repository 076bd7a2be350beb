#include <stdlib.h>
#include <string.h>

#include "ifd.h"

enum {
    FIRST_PRIVATE_TAG = 32768,
    MAX_ENTRIES = 4096, /* as in libtiff */
    MAX_DEPTH = 2       /* EXIF, then interoperability */
};

struct reading {
    const struct ifd_source *source;
    uint64_t budget; /* values cannot outweigh their file, unless tags share them to do harm */
};

static bool is_within(const struct ifd_source *source, uint64_t offset, uint64_t size)
{
    return offset <= source->size && size <= source->size - offset;
}

static bool fetch(const struct ifd_source *source, uint64_t offset, uint8_t *bytes, size_t size)
{
    if (!is_within(source, offset, size))
        return false;
    if (source->input)
        return input_read_at(source->input, offset, bytes, size);
    memcpy(bytes, source->memory + offset, size);
    return true;
}

static bool fetch_number(const struct ifd_source *source, uint64_t offset, unsigned size,
                         uint64_t *number)
{
    uint8_t bytes[8];
    if (!fetch(source, offset, bytes, size))
        return false;
    *number = number_load(bytes, size, source->format.is_big_endian);
    return true;
}

bool ifd_read_header(struct ifd_source *source, uint64_t *first)
{
    uint8_t order[2];
    if (!fetch(source, 0, order, 2) || order[0] != order[1] || (*order != 'I' && *order != 'M'))
        return false;
    source->format.is_big_endian = *order == 'M';
    uint64_t version;
    if (!fetch_number(source, 2, 2, &version))
        return false;
    source->format.is_bigtiff = version == TIFF_VERSION_BIG;
    unsigned size = ifd_offset_size(source->format);
    return (version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG) &&
           fetch_number(source, size, size, first);
}

static bool points_to_directory(uint16_t code)
{
    return code == TIFFTAG_EXIFIFD || code == TIFFTAG_GPSIFD || code == TIFFTAG_INTEROPERABILITYIFD;
}

static bool is_listed_metadata(uint16_t code)
{
    static const uint16_t ranges[][2] = {
        {TIFFTAG_ORIENTATION, TIFFTAG_ORIENTATION},
        {TIFFTAG_RESOLUTIONUNIT, TIFFTAG_PAGENUMBER},
        {TIFFTAG_COLORMAP, TIFFTAG_COLORMAP},
        {TIFFTAG_INKSET, TIFFTAG_NUMBEROFINKS},
        {TIFFTAG_XMLPACKET, TIFFTAG_XMLPACKET},
        {18246, 18249}, /* ratings */
        {TAG_PIXEL_SCALE, TAG_PIXEL_SCALE},
        {TIFFTAG_RICHTIFFIPTC, TIFFTAG_RICHTIFFIPTC},
        {TAG_TIE_POINTS, TAG_TIE_POINTS},
        {TAG_TRANSFORMATION, TAG_TRANSFORMATION},
        {TIFFTAG_PHOTOSHOP, TIFFTAG_PHOTOSHOP},
        {TIFFTAG_ICCPROFILE, TIFFTAG_ICCPROFILE},
        {TAG_GEO_KEYS, TAG_GEO_TEXT},
        {TAG_WINDOWS_TITLE, TAG_WINDOWS_SUBJECT},
        {TAG_GDAL_METADATA, TAG_GDAL_NODATA},
        {TAG_IMAGEJ_SIZES, TAG_IMAGEJ_METADATA},
        {TAG_RPC, TAG_RPC},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    }
    return false;
}

static bool describes_old_samples(uint16_t code)
{
    bool is_metamorph_offset = code >= 33628 && code <= 33631;
    return code == TIFFTAG_SMINSAMPLEVALUE || code == TIFFTAG_SMAXSAMPLEVALUE ||
           code == TIFFTAG_YCBCRCOEFFICIENTS || code == TIFFTAG_REFERENCEBLACKWHITE ||
           code == TIFFTAG_STONITS || code == TAG_GDAL_NODATA || is_metamorph_offset;
}

/* Integers and bytes under an unknown tag may be offsets, which would dangle. Text and fractions
 * cannot be. */
bool tag_is_portable(uint16_t code, uint16_t type)
{
    bool is_self_contained = type == TIFF_ASCII || type == TIFF_RATIONAL ||
                             type == TIFF_SRATIONAL || type == TIFF_FLOAT || type == TIFF_DOUBLE;
    return !describes_old_samples(code) &&
           (is_self_contained || is_listed_metadata(code) || points_to_directory(code));
}

static bool is_wanted_in_child(uint16_t code, uint16_t type)
{
    return points_to_directory(code) || (type != TIFF_IFD && type < TIFF_LONG8);
}

static bool read_directory(struct reading *reading, uint64_t offset,
                           bool (*wanted)(uint16_t, uint16_t), unsigned depth, struct ifd *ifd);

/* One that cannot be read is left out, as other readers do. */
static void read_child(struct reading *reading, uint16_t code, unsigned depth, struct tags *tags)
{
    uint64_t offset = tags_number(tags, code, 0);
    tags_remove(tags, code);
    struct ifd child = {0};
    if (offset > 0 && depth < MAX_DEPTH &&
        read_directory(reading, offset, is_wanted_in_child, depth + 1, &child) &&
        child.tags.count > 0) {
        struct tag pointer = {code, TIFF_LONG, .child = &child.tags};
        tags_copy(tags, &(struct tags){.items = &pointer, .count = 1}, NULL);
    }
    tags_free(&child.tags);
}

static void read_entry(struct reading *reading, const uint8_t *entry,
                       bool (*wanted)(uint16_t, uint16_t), struct ifd *ifd)
{
    const struct ifd_source *source = reading->source;
    bool is_big_endian = source->format.is_big_endian;
    unsigned field = ifd_offset_size(source->format);
    uint16_t code = (uint16_t)number_load(entry, 2, is_big_endian);
    uint16_t type = (uint16_t)number_load(entry + 2, 2, is_big_endian);
    uint64_t count = number_load(entry + 4, field, is_big_endian);
    uint64_t offset = number_load(entry + 4 + field, field, is_big_endian);
    uint64_t size = count > source->size ? UINT64_MAX : count * tag_type_size(type);
    if (size > field && !is_within(source, offset, size)) {
        ifd->is_cut |= code < FIRST_PRIVATE_TAG || is_listed_metadata(code);
        return;
    }
    if (size == 0 || size > reading->budget || !wanted(code, type) || tags_find(&ifd->tags, code))
        return;
    reading->budget -= size;
    struct tag *tag = tags_start(&ifd->tags, code, type);
    uint8_t *values = tag ? bytes_extend(&tag->values, size) : NULL;
    ifd->tags.failed |= !values;
    if (!values)
        return;
    if (size <= field)
        memcpy(values, entry + 4 + field, size);
    else
        ifd->is_cut |= !fetch(source, offset, values, size);
    if (is_big_endian != IS_BIG_ENDIAN)
        tag_swap(type, values, size);
}

static bool read_directory(struct reading *reading, uint64_t offset,
                           bool (*wanted)(uint16_t, uint16_t), unsigned depth, struct ifd *ifd)
{
    const struct ifd_source *source = reading->source;
    unsigned entry_size = ifd_entry_size(source->format);
    uint64_t count;
    if (!fetch_number(source, offset, ifd_count_size(source->format), &count) ||
        count > MAX_ENTRIES)
        return false;
    offset += ifd_count_size(source->format);
    ifd->next_link = offset + count * entry_size;
    uint8_t *entries = malloc(count * entry_size + 1);
    ifd->tags.failed = !entries;
    bool is_whole = entries && fetch(source, offset, entries, count * entry_size);
    for (uint64_t i = 0; is_whole && i < count; i++)
        read_entry(reading, entries + i * entry_size, wanted, ifd);
    free(entries);

    for (size_t i = ifd->tags.count; i-- > 0;) {
        if (points_to_directory(ifd->tags.items[i].code))
            read_child(reading, ifd->tags.items[i].code, depth, &ifd->tags);
    }
    return is_whole &&
           (fetch_number(source, ifd->next_link, ifd_offset_size(source->format), &ifd->next) ||
            depth > 0);
}

bool ifd_read(const struct ifd_source *source, uint64_t offset,
              bool (*wanted)(uint16_t code, uint16_t type), struct ifd *ifd)
{
    *ifd = (struct ifd){0};
    struct reading reading = {source, source->size};
    return read_directory(&reading, offset, wanted, 0, ifd);
}
