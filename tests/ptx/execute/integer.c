/* Integer arithmetic and comparison. */
#include "machine.h"

static uint64_t high_product(struct type type, uint64_t a, uint64_t b)
{
    if (type.bits < 64)
        return widen(type, a) * widen(type, b) >> type.bits;
    if (type.kind == SIGNED)
        return (uint64_t)((uint128)((int128)(int64_t)a * (int64_t)b) >> 64);
    return (uint64_t)((uint128)a * b >> 64);
}

/* PTX leaves division by zero unspecified. */
static uint64_t quotient(struct type type, uint64_t a, uint64_t b)
{
    a = widen(type, a);
    b = widen(type, b);
    if (b == 0)
        return UINT64_MAX;
    if (type.kind != SIGNED)
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

/* Of the `count` fields that make up `a` and the lowest bytes of `b`. */
static uint64_t dot_product(const struct instruction *in, uint64_t a, uint64_t b, unsigned count)
{
    struct type field = {in->type.kind, (uint8_t)(32 / count)};
    struct type byte = {in->source_type.kind, 8};
    uint64_t sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += widen(field, a >> i * field.bits) * widen(byte, b >> i * byte.bits);
    return sum;
}

LANEWISE(add, a + b)
LANEWISE(subtract, a - b)
LANEWISE(negate, -a)
LANEWISE(absolute, is_less(type, a, 0) ? -a : a)
LANEWISE(minimum, is_less(type, a, b) ? a : b)
LANEWISE(maximum, is_less(type, a, b) ? b : a)
/* A mul is a mad whose absent third input reads as zero. */
LANEWISE(multiply_low, (a * b) + c)
LANEWISE(multiply_high, high_product(type, a, b) + c)
LANEWISE(multiply_wide, (widen(type, a) * widen(type, b)) + c)
LANEWISE(dot_low_pair, dot_product(in, a, b, 2) + c)
LANEWISE(dot_high_pair, dot_product(in, a, b >> 16, 2) + c)
LANEWISE(dot_bytes, dot_product(in, a, b, 4) + c)
LANEWISE(divide, quotient(type, a, b))
LANEWISE(modulo, a - (quotient(type, a, b) * b))

LANEWISE(equal, widen(type, a ^ b) == 0)
LANEWISE(unequal, widen(type, a ^ b) != 0)
LANEWISE(less, is_less(type, a, b))
LANEWISE(less_or_equal, !is_less(type, b, a))
LANEWISE(greater, is_less(type, b, a))
LANEWISE(greater_or_equal, !is_less(type, a, b))

enum chain {
    SUM,
    DIFFERENCE,
    LOW_PRODUCT,
    HIGH_PRODUCT
};
enum {
    CARRY_IN = 1,
    CARRY_OUT = 2
};

/* The result, with the carry in the bit above it. Subtraction adds the complement, so its carry
 * means "no borrow": nvcc's 128-bit division reads it so, with an addc after a subc. */
static uint128 chain_step(enum chain chain, struct type type, const uint64_t x[3], uint64_t carry)
{
    uint64_t mask = low_bits(type.bits);
    if (chain == SUM)
        return (uint128)(x[0] & mask) + (x[1] & mask) + carry;
    if (chain == DIFFERENCE)
        return (uint128)(x[0] & mask) + (~x[1] & mask) + carry;
    uint64_t product = chain == LOW_PRODUCT ? x[0] * x[1] : high_product(type, x[0], x[1]);
    return (uint128)(product & mask) + (x[2] & mask) + carry;
}

static void run_chain(struct warp *warp, const struct instruction *in, lane_mask lanes,
                      enum chain chain, unsigned carries)
{
    const struct row *carry = row_of(warp, carries & CARRY_IN ? REGISTER_CARRY : CONSTANT_ZERO);
    lane_mask undefined = undefined_inputs(warp, in) | carry->undefined;
    FOR_LANES (lane, lanes) {
        uint64_t x[3];
        for (unsigned i = 0; i < 3; i++)
            x[i] = input(warp, in, i)->lane[lane];
        uint64_t carried = carries & CARRY_IN ? carry->lane[lane] : chain == DIFFERENCE;
        uint128 result = chain_step(chain, in->type, x, carried);
        bool is_undefined = undefined & lane_bit(lane);
        assign_lane(warp, in->outputs[0], lane, (uint64_t)result, is_undefined);
        if (carries & CARRY_OUT)
            assign_lane(warp, REGISTER_CARRY, lane, result >> in->type.bits & 1, is_undefined);
    }
}

#define CHAINED(name, chain, carries)                                                  \
    static void name(struct warp *warp, const struct instruction *in, lane_mask lanes) \
    {                                                                                  \
        run_chain(warp, in, lanes, chain, carries);                                    \
    }

CHAINED(add_first, SUM, CARRY_OUT)
CHAINED(add_next, SUM, CARRY_IN | CARRY_OUT)
CHAINED(add_last, SUM, CARRY_IN)
CHAINED(subtract_first, DIFFERENCE, CARRY_OUT)
CHAINED(subtract_next, DIFFERENCE, CARRY_IN | CARRY_OUT)
CHAINED(subtract_last, DIFFERENCE, CARRY_IN)
CHAINED(low_first, LOW_PRODUCT, CARRY_OUT)
CHAINED(low_next, LOW_PRODUCT, CARRY_IN | CARRY_OUT)
CHAINED(low_last, LOW_PRODUCT, CARRY_IN)
CHAINED(high_first, HIGH_PRODUCT, CARRY_OUT)
CHAINED(high_next, HIGH_PRODUCT, CARRY_IN | CARRY_OUT)
CHAINED(high_last, HIGH_PRODUCT, CARRY_IN)

const struct opcode ptx_integer_opcodes[] = {
    {"add", INTEGER, FORM_VALUE, add},
    {"sub", INTEGER, FORM_VALUE, subtract},
    {"neg", SIGNED, FORM_VALUE, negate},
    {"abs", SIGNED, FORM_VALUE, absolute},
    {"min", INTEGER, FORM_VALUE, minimum},
    {"max", INTEGER, FORM_VALUE, maximum},
    {"mul.lo", INTEGER, FORM_VALUE, multiply_low},
    {"mad.lo", INTEGER, FORM_VALUE, multiply_low},
    {"mul.hi", INTEGER, FORM_VALUE, multiply_high},
    {"mad.hi", INTEGER, FORM_VALUE, multiply_high},
    {"mul.wide", INTEGER, FORM_VALUE, multiply_wide},
    {"mad.wide", INTEGER, FORM_VALUE, multiply_wide},
    {"dp2a.lo", INTEGER, FORM_VALUE, dot_low_pair},
    {"dp2a.hi", INTEGER, FORM_VALUE, dot_high_pair},
    {"dp4a", INTEGER, FORM_VALUE, dot_bytes},
    {"div", INTEGER, FORM_VALUE, divide},
    {"rem", INTEGER, FORM_VALUE, modulo},
    {"setp.eq", INTEGER, FORM_VALUE, equal},
    {"setp.ne", INTEGER, FORM_VALUE, unequal},
    {"setp.lt", INTEGER, FORM_VALUE, less},
    {"setp.le", INTEGER, FORM_VALUE, less_or_equal},
    {"setp.gt", INTEGER, FORM_VALUE, greater},
    {"setp.ge", INTEGER, FORM_VALUE, greater_or_equal},
    {"add.cc", INTEGER, FORM_VALUE, add_first},
    {"addc.cc", INTEGER, FORM_VALUE, add_next},
    {"addc", INTEGER, FORM_VALUE, add_last},
    {"sub.cc", INTEGER, FORM_VALUE, subtract_first},
    {"subc.cc", INTEGER, FORM_VALUE, subtract_next},
    {"subc", INTEGER, FORM_VALUE, subtract_last},
    {"mad.lo.cc", INTEGER, FORM_VALUE, low_first},
    {"madc.lo.cc", INTEGER, FORM_VALUE, low_next},
    {"madc.lo", INTEGER, FORM_VALUE, low_last},
    {"mad.hi.cc", INTEGER, FORM_VALUE, high_first},
    {"madc.hi.cc", INTEGER, FORM_VALUE, high_next},
    {"madc.hi", INTEGER, FORM_VALUE, high_last},
    {0},
};
