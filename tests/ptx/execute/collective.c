/* Instructions that lanes of a warp do together. By now all that take part have arrived. */
#include "machine.h"

/* The lanes that take part with `lane`. */
static lane_mask party_of(const struct warp *warp, const struct instruction *in, lane_mask lanes,
                          unsigned lane)
{
    return lanes & (lane_mask)input(warp, in, in->input_count - 1)->lane[lane];
}

enum shuffle {
    UP,
    DOWN,
    BUTTERFLY,
    INDEX
};

/* False if the source lies outside the lane's segment of the warp. */
static bool find_source(enum shuffle shuffle, int lane, int step, unsigned control, int *source)
{
    int segment = (int)(control >> 8 & 31);
    int limit = (lane & segment) | ((int)control & 31 & ~segment);
    switch (shuffle) {
    case UP:
        *source = lane - step;
        return *source >= limit;
    case DOWN:
        *source = lane + step;
        break;
    case BUTTERFLY:
        *source = lane ^ step;
        break;
    default:
        *source = (lane & segment) | (step & ~segment);
    }
    return *source <= limit;
}

static inline void run_shuffle(struct warp *warp, const struct instruction *in, lane_mask lanes,
                               enum shuffle shuffle)
{
    const struct row *values = input(warp, in, 0);
    const struct row *steps = input(warp, in, 1);
    const struct row *controls = input(warp, in, 2);
    struct row result;
    struct row in_range;
    result.undefined = in_range.undefined = steps->undefined | controls->undefined;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        int found = 0;
        in_range.lane[lane] = find_source(shuffle, (int)lane, (int)(steps->lane[lane] & 31),
                                          (unsigned)controls->lane[lane], &found);
        unsigned source = in_range.lane[lane] ? (unsigned)found : lane;
        result.lane[lane] = values->lane[source];
        lane_mask unusable = values->undefined | ~party_of(warp, in, lanes, lane);
        result.undefined |= (unusable >> source & 1) << lane;
    }
    assign(warp, in->outputs[0], lanes, &result);
    if (in->output_count > 1)
        assign(warp, in->outputs[1], lanes, &in_range);
}

#define SHUFFLE(name, shuffle)                                                         \
    static void name(struct warp *warp, const struct instruction *in, lane_mask lanes) \
    {                                                                                  \
        run_shuffle(warp, in, lanes, shuffle);                                         \
    }

SHUFFLE(shuffle_up, UP)
SHUFFLE(shuffle_down, DOWN)
SHUFFLE(shuffle_butterfly, BUTTERFLY)
SHUFFLE(shuffle_index, INDEX)

/* What a party agrees on, from its members' values. */
typedef uint64_t verdict(struct type type, const struct row *values, lane_mask party);

static void run_verdict(struct warp *warp, const struct instruction *in, lane_mask lanes,
                        verdict *decide)
{
    const struct row *values = input(warp, in, 0);
    while (lanes) {
        lane_mask party = party_of(warp, in, lanes, first_lane(lanes));
        uint64_t outcome = decide(in->type, values, party);
        struct row result;
        result.undefined = values->undefined & party ? party : 0;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            result.lane[lane] = outcome;
        assign(warp, in->outputs[0], party, &result);
        if (in->output_count > 1)
            FOR_LANES (lane, party)
                assign_lane(warp, in->outputs[1], lane, outcome != 0, result.undefined);
        lanes &= ~party;
    }
}

#define VERDICT(name, expression)                                                               \
    static uint64_t name##_verdict(struct type type, const struct row *values, lane_mask party) \
    {                                                                                           \
        (void)type;                                                                             \
        return (expression);                                                                    \
    }                                                                                           \
    static void name(struct warp *warp, const struct instruction *in, lane_mask lanes)          \
    {                                                                                           \
        run_verdict(warp, in, lanes, name##_verdict);                                           \
    }

static lane_mask lanes_holding(struct type type, const struct row *values, unsigned model)
{
    lane_mask same = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        same |= (lane_mask)(widen(type, values->lane[lane] ^ values->lane[model]) == 0) << lane;
    return same;
}

static bool all_agree(struct type type, const struct row *values, lane_mask party)
{
    return (party & ~lanes_holding(type, values, first_lane(party))) == 0;
}

VERDICT(vote_ballot, (true_lanes(values) & party))
VERDICT(vote_any, (true_lanes(values) & party) != 0)
VERDICT(vote_all, (true_lanes(values) & party) == party)
VERDICT(vote_uniform, all_agree(type, values, party))
VERDICT(match_all, all_agree(type, values, party) ? party : 0)

#define REDUCTION(name, expression)                                                          \
    static uint64_t name##_fold(struct type type, const struct row *values, lane_mask party) \
    {                                                                                        \
        (void)type;                                                                          \
        uint64_t a = values->lane[first_lane(party)];                                        \
        FOR_LANES (lane, (party & (party - 1))) {                                            \
            uint64_t b = values->lane[lane];                                                 \
            a = (expression);                                                                \
        }                                                                                    \
        return a;                                                                            \
    }                                                                                        \
    VERDICT(name, name##_fold(type, values, party))

REDUCTION(reduce_add, a + b)
REDUCTION(reduce_min, is_less(type, a, b) ? a : b)
REDUCTION(reduce_max, is_less(type, a, b) ? b : a)
REDUCTION(reduce_and, (a & b))
REDUCTION(reduce_or, a | b)
REDUCTION(reduce_xor, a ^ b)

static void match_any(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    struct row values = *input(warp, in, 0);
    FOR_LANES (lane, lanes) {
        lane_mask party = party_of(warp, in, lanes, lane);
        assign_lane(warp, in->outputs[0], lane, party & lanes_holding(in->type, &values, lane),
                    values.undefined & party);
    }
}

static void elect(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    FOR_LANES (lane, lanes) {
        unsigned leader = first_lane(party_of(warp, in, lanes, lane));
        assign_lane(warp, in->outputs[0], lane, leader, false);
        assign_lane(warp, in->outputs[1], lane, lane == leader, false);
    }
}

LANEWISE(active_mask, lanes)

const struct opcode ptx_collective_opcodes[] = {
    {"shfl.up", UNSIGNED, FORM_COLLECTIVE, shuffle_up},
    {"shfl.down", UNSIGNED, FORM_COLLECTIVE, shuffle_down},
    {"shfl.bfly", UNSIGNED, FORM_COLLECTIVE, shuffle_butterfly},
    {"shfl.idx", UNSIGNED, FORM_COLLECTIVE, shuffle_index},
    {"vote.ballot", UNSIGNED, FORM_COLLECTIVE, vote_ballot},
    {"vote.any", PREDICATE, FORM_COLLECTIVE, vote_any},
    {"vote.all", PREDICATE, FORM_COLLECTIVE, vote_all},
    {"vote", PREDICATE, FORM_COLLECTIVE, vote_uniform}, /* vote.uni */
    {"match.any", UNSIGNED, FORM_COLLECTIVE, match_any},
    {"match.all", UNSIGNED, FORM_COLLECTIVE, match_all},
    {"redux.add", INTEGER, FORM_COLLECTIVE, reduce_add},
    {"redux.min", INTEGER, FORM_COLLECTIVE, reduce_min},
    {"redux.max", INTEGER, FORM_COLLECTIVE, reduce_max},
    {"redux.and", UNSIGNED, FORM_COLLECTIVE, reduce_and},
    {"redux.or", UNSIGNED, FORM_COLLECTIVE, reduce_or},
    {"redux.xor", UNSIGNED, FORM_COLLECTIVE, reduce_xor},
    {"elect", UNTYPED, FORM_COLLECTIVE, elect},
    {"activemask", UNSIGNED, FORM_VALUE, active_mask},
    {0},
};
