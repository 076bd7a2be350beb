#include "ifd.h"

#include <stdlib.h>
#include <string.h>

#include "maker_note.h"

enum {
    VERSION_CLASSIC = 42,
    VERSION_BIG = 43,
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
    source->format.is_bigtiff = version == VERSION_BIG;
    unsigned size = ifd_offset_size(source->format);
    return (version == VERSION_CLASSIC || version == VERSION_BIG) &&
           fetch_number(source, size, size, first);
}

static bool points_to_directory(uint16_t code)
{
    return code == TAG_EXIF_IFD || code == TAG_GPS_IFD || code == TAG_INTEROPERABILITY_IFD;
}

static bool is_listed_metadata(uint16_t code)
{
    static const uint16_t ranges[][2] = {
        {TAG_ORIENTATION, TAG_ORIENTATION},
        {TAG_RESOLUTION_UNIT, TAG_PAGE_NUMBER},
        {TAG_COLOR_MAP, TAG_COLOR_MAP},
        {TAG_INK_SET, TAG_INK_COUNT},
        {TAG_XMP, TAG_XMP},
        {18246, 18249}, /* ratings */
        {TAG_PIXEL_SCALE, TAG_PIXEL_SCALE},
        {TAG_IPTC, TAG_IPTC},
        {TAG_TIE_POINTS, TAG_TIE_POINTS},
        {TAG_TRANSFORMATION, TAG_TRANSFORMATION},
        {TAG_PHOTOSHOP, TAG_PHOTOSHOP},
        {TAG_ICC_PROFILE, TAG_ICC_PROFILE},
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
    return code == TAG_MIN_SAMPLE || code == TAG_MAX_SAMPLE || code == TAG_YCBCR_COEFFICIENTS ||
           code == TAG_REFERENCE_BLACK_WHITE || code == TAG_SAMPLE_TO_NITS ||
           code == TAG_GDAL_NODATA || is_metamorph_offset;
}

/* Integers and bytes under an unknown tag may be offsets, which would dangle. Text and fractions
 * cannot be. */
bool tag_is_portable(uint16_t code, uint16_t type)
{
    bool is_self_contained = type == TYPE_ASCII || type == TYPE_RATIONAL ||
                             type == TYPE_SRATIONAL || type == TYPE_FLOAT || type == TYPE_DOUBLE;
    return !describes_old_samples(code) &&
           (is_self_contained || is_listed_metadata(code) || points_to_directory(code));
}

static bool is_wanted_in_child(uint16_t code, uint16_t type)
{
    return points_to_directory(code) || (type != TYPE_IFD && type < TYPE_LONG8);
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
        struct tag pointer = {code, TYPE_LONG, .child = &child.tags};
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
    type = type == TYPE_UTF8 ? TYPE_ASCII : type;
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
    if (code == TAG_MAKER_NOTE && size > field)
        tag->origin = offset;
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

/* The tags are for writing elsewhere, so they keep only a note that will be true there. */
static void detach_note(const struct ifd_source *source, struct ifd *ifd)
{
    const struct tag *exif = tags_find(&ifd->tags, TAG_EXIF_IFD);
    struct tags *tags = exif && exif->child ? exif->child : &ifd->tags;
    struct tag *tag = tags_find(tags, TAG_MAKER_NOTE);
    if (!tag || tag->origin == 0)
        return;
    ifd->note_offset = tag->origin;
    ifd->note_size = tag->values.size;
    tag->was_big_endian = source->format.is_big_endian;
    const struct maker_note note = {tag->values.data, tag->values.size, tag->origin,
                                    tag->was_big_endian, tags_text(&ifd->tags, TAG_MAKE)};
    maker_note_drop_previews(&note);
    enum note_mobility mobility = maker_note_mobility(&note);
    if (mobility == NOTE_FIXED || tag_type_size(tag->type) > 1)
        tags_remove(tags, TAG_MAKER_NOTE);
    else if (mobility == NOTE_SELF_CONTAINED)
        tag->origin = 0;
}

bool ifd_read(const struct ifd_source *source, uint64_t offset,
              bool (*wanted)(uint16_t code, uint16_t type), struct ifd *ifd)
{
    *ifd = (struct ifd){0};
    struct reading reading = {source, source->size};
    bool is_whole = read_directory(&reading, offset, wanted, 0, ifd);
    detach_note(source, ifd);
    return is_whole;
}

/* ---- Writing ---- */

struct writing {
    struct bytes *out;
    uint64_t base;
    struct ifd_format format;
};

void ifd_write_header(struct bytes *out, struct ifd_format format, uint64_t first)
{
    bool is_big_endian = format.is_big_endian;
    bytes_add(out, is_big_endian ? "MM" : "II", 2);
    bytes_add_number(out, format.is_bigtiff ? VERSION_BIG : VERSION_CLASSIC, 2, is_big_endian);
    if (format.is_bigtiff) {
        bytes_add_number(out, ifd_offset_size(format), 2, is_big_endian);
        bytes_extend(out, 2);
    }
    bytes_add_number(out, first, ifd_offset_size(format), is_big_endian);
}

static void store_at(const struct writing *writing, size_t place, uint64_t number, unsigned size)
{
    if (!writing->out->failed)
        number_store(writing->out->data + place, number, size, writing->format.is_big_endian);
}

/* Points the field at `place` to what is appended next. */
static void link_to_end(const struct writing *writing, size_t place)
{
    bytes_extend(writing->out, writing->out->size % 2);
    store_at(writing, place, writing->base + writing->out->size, ifd_offset_size(writing->format));
}

/* Appends the values as the file has them, and returns their type there. */
static uint16_t encode(const struct tag *tag, struct ifd_format format, struct bytes *values)
{
    if (tag->type == TYPE_LONG8 && !format.is_bigtiff) {
        for (size_t i = 0; i < tag->values.size; i += 8)
            bytes_add_number(values, number_load(tag->values.data + i, 8, IS_BIG_ENDIAN), 4,
                             format.is_big_endian);
        return TYPE_LONG;
    }
    bytes_add(values, tag->values.data, tag->values.size);
    if (format.is_big_endian != IS_BIG_ENDIAN)
        tag_swap(tag->type, values->data, values->size);
    if (tag->type == TYPE_ASCII && (values->size == 0 || values->data[values->size - 1] != '\0'))
        bytes_extend(values, 1);
    return tag->type;
}

static void write_entry(const struct writing *writing, size_t place, const struct tag *tag)
{
    struct bytes *out = writing->out;
    unsigned field = ifd_offset_size(writing->format);
    size_t value_place = place + 4 + field;
    store_at(writing, place, tag->code, 2);
    if (tag->child) {
        store_at(writing, place + 2, writing->format.is_bigtiff ? TYPE_IFD8 : TYPE_LONG, 2);
        store_at(writing, place + 4, 1, field);
        link_to_end(writing, value_place);
        ifd_write(out, writing->base, writing->format, tag->child, false);
        return;
    }
    struct bytes values = {0};
    uint16_t type = encode(tag, writing->format, &values);
    out->failed |= values.failed;
    store_at(writing, place + 2, type, 2);
    store_at(writing, place + 4, values.size / tag_type_size(type), field);
    if (values.size > field) {
        link_to_end(writing, value_place);
        if (tag->origin > 0)
            maker_note_move(&(struct maker_note){values.data, values.size, tag->origin,
                                                 tag->was_big_endian, NULL},
                            writing->base + out->size);
        bytes_add(out, values.data, values.size);
    } else if (!out->failed && values.size > 0) {
        memcpy(out->data + value_place, values.data, values.size);
    }
    bytes_free(&values);
}

void ifd_write(struct bytes *out, uint64_t base, struct ifd_format format, const struct tags *tags,
               bool has_next)
{
    const struct writing writing = {out, base, format};
    out->failed |= tags->failed;
    bytes_add_number(out, tags->count, ifd_count_size(format), format.is_big_endian);
    size_t entries = out->size;
    size_t next_link = entries + tags->count * ifd_entry_size(format);
    bytes_extend(out, next_link - entries + ifd_offset_size(format));
    for (size_t i = 0; i < tags->count; i++)
        write_entry(&writing, entries + i * ifd_entry_size(format), &tags->items[i]);
    if (has_next)
        link_to_end(&writing, next_link);
}
