#include <string.h>

#include "ifd.h"

struct writing {
    struct bytes *out;
    uint64_t base;
    struct ifd_format format;
};

void ifd_write_header(struct bytes *out, struct ifd_format format, uint64_t first)
{
    bool is_big_endian = format.is_big_endian;
    bytes_add(out, is_big_endian ? "MM" : "II", 2);
    bytes_add_number(out, format.is_bigtiff ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2,
                     is_big_endian);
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
    if (tag->type == TIFF_LONG8 && !format.is_bigtiff) {
        for (size_t i = 0; i < tag->values.size; i += 8)
            bytes_add_number(values, number_load(tag->values.data + i, 8, IS_BIG_ENDIAN), 4,
                             format.is_big_endian);
        return TIFF_LONG;
    }
    bytes_add(values, tag->values.data, tag->values.size);
    if (format.is_big_endian != IS_BIG_ENDIAN)
        tag_swap(tag->type, values->data, values->size);
    if (tag->type == TIFF_ASCII && (values->size == 0 || values->data[values->size - 1] != '\0'))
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
        store_at(writing, place + 2, writing->format.is_bigtiff ? TIFF_IFD8 : TIFF_LONG, 2);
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
