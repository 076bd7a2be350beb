/* From an address to the bytes behind it, with every check on the way. */
#ifndef PTX_ADDRESS_H
#define PTX_ADDRESS_H

#include "race.h"

struct cell {
    uint8_t *bytes;
    uint8_t *written; /* NULL where all bytes count as written */
    bool is_shared;
};

struct reference {
    unsigned input; /* which input of the current instruction holds the address */
    enum space space;
    size_t size;
    size_t alignment;
};

struct cell ptx_locate(const struct warp *warp, unsigned lane, const struct reference *reference);

static inline void note_access(const struct warp *warp, unsigned lane, struct cell cell,
                               size_t size, enum access access)
{
    if (cell.is_shared)
        ptx_check_race(warp, lane, (size_t)(cell.bytes - warp->block->shared.bytes), size, access);
}

/* A 1 in each byte of a value of that size. */
static inline uint64_t all_written(size_t size)
{
    return 0x0101010101010101 >> (64 - 8 * size);
}

/* The constant sizes let each copy be one instruction. */
static inline void copy_value(void *to, const void *from, size_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 1);
}

static inline uint64_t read_value(const uint8_t *from, size_t size)
{
    uint64_t value = 0;
    copy_value(&value, from, size);
    return value;
}

static inline void write_value(uint8_t *to, uint64_t value, size_t size)
{
    copy_value(to, &value, size);
}

static inline uint64_t written_bytes(struct cell cell, size_t at, size_t size)
{
    return cell.written ? read_value(cell.written + at, size) : all_written(size);
}

#endif
