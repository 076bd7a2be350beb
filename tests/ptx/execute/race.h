/* Races in shared memory: two threads touch a byte, not both reading or both atomically, and no
 * barrier that they share lies between. */
#ifndef PTX_RACE_H
#define PTX_RACE_H

#include "machine.h"

#define WORD_SIZE 4

enum access {
    ACCESS_READ,
    ACCESS_ATOMIC,
    ACCESS_WRITE,
    ACCESS_REWRITE, /* stores what is there already, so it does not race with the store before */
};

struct visit {
    uint32_t clock;
    uint32_t instruction;
    uint16_t thread;
    uint8_t bytes; /* a bit for each in the word */
    uint8_t access;
};

/* Reads and atomics may be many at once. Two are kept, of different warps if possible. */
struct history {
    struct visit write;
    struct visit others[2];
};

void ptx_check_race(const struct warp *warp, unsigned lane, size_t offset, size_t size,
                    enum access access);

/* Orders what these lanes did before with what they do next. */
void ptx_lanes_meet(struct warp *warp, lane_mask lanes);

#endif
