#include "tags.h"

#include <stdlib.h>
#include <string.h>

unsigned tag_type_size(uint16_t type)
{
    static const uint8_t sizes[] = {
        [TYPE_BYTE] = 1,     [TYPE_ASCII] = 1,     [TYPE_SHORT] = 2,     [TYPE_LONG] = 4,
        [TYPE_RATIONAL] = 8, [TYPE_SBYTE] = 1,     [TYPE_UNDEFINED] = 1, [TYPE_SSHORT] = 2,
        [TYPE_SLONG] = 4,    [TYPE_SRATIONAL] = 8, [TYPE_FLOAT] = 4,     [TYPE_DOUBLE] = 8,
        [TYPE_IFD] = 4,      [TYPE_LONG8] = 8,     [TYPE_SLONG8] = 8,    [TYPE_IFD8] = 8,
    };
    return type < sizeof sizes ? sizes[type] : 0;
}

void tag_swap(uint16_t type, uint8_t *values, size_t size)
{
    unsigned unit = type == TYPE_RATIONAL || type == TYPE_SRATIONAL ? 4 : tag_type_size(type);
    if (unit > 1)
        swap_byte_order(values, size / unit, unit);
}

/* Where the tag is, or would go. Tags mostly arrive in order, so the search starts at the end. */
static size_t place_of(const struct tags *tags, uint16_t code)
{
    size_t place = tags->count;
    while (tags->items && place > 0 && tags->items[place - 1].code >= code)
        place--;
    return place;
}

struct tag *tags_find(const struct tags *tags, uint16_t code)
{
    size_t place = place_of(tags, code);
    return place < tags->count && tags->items[place].code == code ? &tags->items[place] : NULL;
}

uint64_t tags_number(const struct tags *tags, uint16_t code, uint64_t otherwise)
{
    const struct tag *tag = tags_find(tags, code);
    if (!tag || tag->values.size == 0)
        return otherwise;
    return number_load(tag->values.data, tag_type_size(tag->type), IS_BIG_ENDIAN);
}

const char *tags_text(const struct tags *tags, uint16_t code)
{
    const struct tag *tag = tags_find(tags, code);
    return tag ? bytes_text(&tag->values) : "";
}

static void free_tag(struct tag *tag)
{
    bytes_free(&tag->values);
    if (tag->child)
        tags_free(tag->child);
    free(tag->child);
}

void tags_remove(struct tags *tags, uint16_t code)
{
    struct tag *tag = tags_find(tags, code);
    if (!tag)
        return;
    free_tag(tag);
    memmove(tag, tag + 1, (size_t)(tags->items + --tags->count - tag) * sizeof *tag);
}

struct tag *tags_start(struct tags *tags, uint16_t code, uint16_t type)
{
    struct tag *old = tags_find(tags, code);
    if (old) {
        free_tag(old);
        *old = (struct tag){.code = code, .type = type};
        return old;
    }
    size_t place = place_of(tags, code);
    struct tag *items = realloc(tags->items, (tags->count + 1) * sizeof *items);
    if (!items) {
        tags->failed = true;
        return NULL;
    }
    memmove(items + place + 1, items + place, (tags->count++ - place) * sizeof *items);
    tags->items = items;
    items[place] = (struct tag){.code = code, .type = type};
    return &items[place];
}

void tags_set(struct tags *tags, uint16_t code, uint16_t type, const void *values, size_t size)
{
    struct tag *tag = tags_start(tags, code, type);
    if (tag)
        bytes_add(&tag->values, values, size);
    tags->failed |= !tag || tag->values.failed;
}

void tags_set_text(struct tags *tags, uint16_t code, const char *text)
{
    tags_set(tags, code, TYPE_ASCII, text, strlen(text) + 1);
}

void tags_adopt(struct tags *tags, uint16_t code, uint16_t type, struct bytes *values)
{
    tags->failed |= values->failed;
    if (values->size > 0)
        tags_set(tags, code, type, values->data, values->size + (type == TYPE_ASCII));
    else
        tags_remove(tags, code);
    bytes_free(values);
}

void tags_append(struct tags *tags, uint16_t code, uint16_t type, uint64_t number)
{
    struct tag *tag = tags_find(tags, code);
    tag = tag ? tag : tags_start(tags, code, type);
    if (tag)
        bytes_add_number(&tag->values, number, tag_type_size(type), IS_BIG_ENDIAN);
    tags->failed |= !tag || tag->values.failed;
}

static void copy_child(struct tags *to, const struct tag *tag)
{
    struct tag *copy = tags_start(to, tag->code, tag->type);
    struct tags *child = copy ? copy->child = calloc(1, sizeof *child) : NULL;
    if (child)
        tags_copy(child, tag->child, NULL);
    to->failed |= !child || child->failed;
}

static void copy_values(struct tags *to, const struct tag *tag)
{
    tags_set(to, tag->code, tag->type, tag->values.data, tag->values.size);
    struct tag *copy = tags_find(to, tag->code);
    if (copy) {
        copy->origin = tag->origin;
        copy->was_big_endian = tag->was_big_endian;
    }
}

void tags_copy(struct tags *to, const struct tags *from, bool (*wanted)(uint16_t code))
{
    to->failed |= from->failed;
    for (size_t i = 0; i < from->count; i++) {
        const struct tag *tag = &from->items[i];
        if (wanted && !wanted(tag->code))
            continue;
        if (tag->child)
            copy_child(to, tag);
        else
            copy_values(to, tag);
    }
}

void tags_free(struct tags *tags)
{
    for (size_t i = 0; i < tags->count; i++)
        free_tag(&tags->items[i]);
    free(tags->items);
    *tags = (struct tags){0};
}
