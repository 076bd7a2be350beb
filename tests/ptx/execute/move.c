/* Moving values between registers. */
#include "machine.h"

static uint64_t pack(const struct instruction *in, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    unsigned width = in->type.bits / in->input_count;
    uint64_t mask = low_bits(width);
    uint64_t pair = (a & mask) | (b & mask) << width;
    return in->input_count == 2 ? pair : pair | (c & mask) << 2 * width | d << 3 * width;
}

LANEWISE(move_packing, pack(in, a, b, c, d))

static void move_unpacking(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    struct row rest = *input(warp, in, 0);
    for (unsigned part = 0; part < in->output_count; part++) {
        assign(warp, in->outputs[part], lanes, &rest);
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            rest.lane[lane] >>= in->type.bits / in->output_count;
    }
}

static void move(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    if (in->input_count > 1)
        move_packing(warp, in, lanes);
    else if (in->output_count > 1)
        move_unpacking(warp, in, lanes);
    else if (in->outputs[0] != in->inputs[0])
        assign(warp, in->outputs[0], lanes, input(warp, in, 0));
}

/* The value that is not chosen may be undefined. */
static void choose(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    const struct row *a = input(warp, in, 0);
    const struct row *b = input(warp, in, 1);
    const struct row *condition = input(warp, in, 2);
    struct row result;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t takes_a = -(condition->lane[lane] & 1);
        result.lane[lane] = (a->lane[lane] & takes_a) | (b->lane[lane] & ~takes_a);
    }
    lane_mask chosen = a->undefined | b->undefined ? true_lanes(condition) : 0;
    result.undefined = condition->undefined | (a->undefined & chosen) | (b->undefined & ~chosen);
    assign(warp, in->outputs[0], lanes, &result);
}

const struct opcode ptx_move_opcodes[] = {
    {"mov", NUMBER | PREDICATE, FORM_VALUES, move},
    {"selp", NUMBER, FORM_VALUE, choose},
    {0},
};
