#include "race.h"

void ptx_lanes_meet(struct warp *warp, lane_mask lanes)
{
    uint32_t now = ++warp->block->clock;
    if (lanes == warp->alive) {
        warp->all_met = now;
        return;
    }
    FOR_LANES (lane, lanes)
        FOR_LANES (other, lanes)
            warp->pair_met[lane][other] = now;
}

static inline bool is_concurrent(const struct warp *warp, struct visit now, struct visit earlier)
{
    if (earlier.clock < warp->block->all_met || earlier.thread == now.thread)
        return false;
    if (earlier.thread / WARP_SIZE != warp->number)
        return true;
    return earlier.clock >= warp->all_met &&
           earlier.clock >= warp->pair_met[now.thread % WARP_SIZE][earlier.thread % WARP_SIZE];
}

static _Noreturn void report(const struct warp *warp, struct visit now, struct visit earlier)
{
    static const char *const names[] = {"read", "atomic", "write", "write"};
    const struct kernel *kernel = warp->block->kernel;
    struct location location = kernel->code[earlier.instruction].location;
    ptx_trap(warp, now.thread % WARP_SIZE,
             "shared memory race: this %s, and the %s by thread %u at %s:%u", names[now.access],
             names[earlier.access], earlier.thread, ptx_file_of(kernel, location), location.line);
}

static inline void check_pair(const struct warp *warp, struct visit now, struct visit earlier)
{
    if ((earlier.bytes & now.bytes) && is_concurrent(warp, now, earlier))
        report(warp, now, earlier);
}

static void visit_word(const struct warp *warp, struct history *history, struct visit now)
{
    struct visit *others = history->others;
    if (now.access != ACCESS_REWRITE)
        check_pair(warp, now, history->write);
    for (unsigned i = 0; i < 2; i++)
        if (others[i].access != now.access)
            check_pair(warp, now, others[i]);

    if (now.access >= ACCESS_WRITE) {
        history->write = now;
        return;
    }
    if (is_concurrent(warp, now, others[0]) &&
        (others[0].thread / WARP_SIZE != warp->number || !is_concurrent(warp, now, others[1])))
        others[1] = others[0];
    others[0] = now;
}

void ptx_check_race(const struct warp *warp, unsigned lane, size_t offset, size_t size,
                    enum access access)
{
    const struct block *block = warp->block;
    struct visit now = {
        .clock = block->clock,
        .instruction = (uint32_t)(block->current - block->kernel->code),
        .thread = (uint16_t)thread_of(warp, lane),
        .bytes = (uint8_t)(low_bits(size < WORD_SIZE ? size : WORD_SIZE) << offset % WORD_SIZE),
        .access = (uint8_t)access,
    };
    for (size_t at = offset; at < offset + size; at += WORD_SIZE)
        visit_word(warp, &block->history[at / WORD_SIZE], now);
}
