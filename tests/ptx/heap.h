/* Device memory and pinned host memory. A device address is no host address: it holds the number
 * of an allocation and an offset. Numbers are never reused, so a stale pointer stays wrong. */
#ifndef PTX_HEAP_H
#define PTX_HEAP_H

#include "support.h"

#define ANY_DEVICE (-1)

struct allocation {
    uint64_t address;
    size_t size;
    uint8_t *bytes;   /* NULL once freed */
    uint8_t *written; /* 1 for each byte that has a value; NULL if pinned: the host writes unseen */
    int device;
};

bool ptx_is_device_address(uint64_t address);

/* These return 0 if there is no room. A module's variables are on ANY_DEVICE, and not counted. */
uint64_t ptx_heap_allocate(size_t size, int device);
void *ptx_heap_allocate_pinned(size_t size);
void ptx_heap_free(struct allocation *allocation);
void ptx_heap_free_all(void);
uint64_t ptx_heap_room(int device);

/* The allocation that an address was derived from, or NULL. Good until the heap changes. */
struct allocation *ptx_heap_find(uint64_t address);

/* Why `size` bytes at `address` are not all within `allocation`, or NULL if they are. */
const char *ptx_heap_access_error(const struct allocation *allocation, uint64_t address,
                                  size_t size);

#endif
