/* Branches and barriers, which warp.c and grid.c carry out, and what needs no carrying out. */
#include "machine.h"
#include "race.h"

LANEWISE(barrier_count, warp->block->in_favor)
LANEWISE(barrier_any, warp->block->in_favor > 0)
LANEWISE(barrier_all, warp->block->in_favor == warp->block->voters)

static void warp_barrier(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    while (lanes) {
        lane_mask party = lanes & (lane_mask)input(warp, in, 0)->lane[first_lane(lanes)];
        ptx_lanes_meet(warp, party);
        lanes &= ~party;
    }
}

static void trap(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    (void)in;
    ptx_trap(warp, first_lane(lanes), "trap or failed assertion");
}

/* Every access is seen at once by every thread, and grids never overlap. */
static void nothing(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    (void)warp, (void)in, (void)lanes;
}

const struct opcode ptx_control_opcodes[] = {
    {"bra", UNTYPED, FORM_BRANCH, NULL},
    {"ret", UNTYPED, FORM_BRANCH, NULL},
    {"exit", UNTYPED, FORM_EXIT, NULL},
    {"trap", UNTYPED, FORM_EFFECT, trap},
    {"bar", UNTYPED, FORM_BARRIER, NULL},
    {"barrier", UNTYPED, FORM_BARRIER, NULL},
    {"bar.red.popc", UNSIGNED, FORM_BARRIER_VOTE, barrier_count},
    {"bar.red.or", PREDICATE, FORM_BARRIER_VOTE, barrier_any},
    {"bar.red.and", PREDICATE, FORM_BARRIER_VOTE, barrier_all},
    {"bar.warp", UNTYPED, FORM_WARP_BARRIER, warp_barrier},
    {"membar", UNTYPED, FORM_EFFECT, nothing},
    {"fence", UNTYPED, FORM_EFFECT, nothing},
    {"fence.proxy.async", UNTYPED, FORM_EFFECT, nothing},
    {"nanosleep", UNSIGNED, FORM_EFFECT, nothing},
    {"prefetch.L2", UNTYPED, FORM_EFFECT, nothing},
    {"griddepcontrol.wait", UNTYPED, FORM_EFFECT, nothing},
    {"griddepcontrol.launch_dependents", UNTYPED, FORM_EFFECT, nothing},
    {"cp.async.commit_group", UNTYPED, FORM_EFFECT, nothing},
    {"cp.async.wait_group", UNTYPED, FORM_EFFECT, nothing},
    {"cp.async.wait_all", UNTYPED, FORM_EFFECT, nothing},
    {0},
};
