/* Logic, shifts and bit fields. */
#include "machine.h"

static unsigned capped(uint64_t amount, unsigned limit)
{
    return (uint32_t)amount < limit ? (uint32_t)amount : limit;
}

static uint64_t shifted_left(uint64_t value, uint32_t amount)
{
    return amount < 64 ? value << amount : 0;
}

static uint64_t shifted_right(struct type type, uint64_t value, uint32_t amount)
{
    if (type.kind == SIGNED)
        return (uint64_t)((int64_t)widen(type, value) >> capped(amount, 63));
    return amount < 64 ? widen(type, value) >> amount : 0;
}

static uint64_t joined(uint64_t low, uint64_t high)
{
    return (uint32_t)low | high << 32;
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Of the highest bit that differs from the sign, or -1. */
static uint64_t top_position(struct type type, uint64_t value)
{
    return (uint64_t)bit_length(widen(type, is_less(type, value, 0) ? ~value : value)) - 1;
}

static uint64_t shift_to_top(struct type type, uint64_t value)
{
    uint64_t position = top_position(type, value);
    return position == UINT64_MAX ? position : type.bits - 1 - position;
}

static uint64_t reversed(struct type type, uint64_t value)
{
    uint64_t result = 0;
    for (unsigned bit = 0; bit < type.bits; bit++)
        result = result << 1 | (value >> bit & 1);
    return result;
}

static uint64_t extracted(struct type type, uint64_t value, uint8_t start, uint8_t length)
{
    struct type field = {type.kind, (uint8_t)capped(length, 64)};
    return length ? widen(field, shifted_right(type, value, start)) : 0;
}

static uint64_t inserted(uint64_t field, uint64_t into, uint8_t start, uint8_t length)
{
    uint64_t mask = shifted_left(low_bits(length), start);
    return (into & ~mask) | (shifted_left(field, start) & mask);
}

static uint64_t permuted(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;
    for (unsigned place = 0; place < 4; place++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        bool spreads_sign = selectors & 8;
        result |= (spreads_sign ? (byte >> 7) * 0xff : byte) << 8 * place;
    }
    return result;
}

LANEWISE(plain_and, (a & b))
LANEWISE(plain_or, a | b)
LANEWISE(exclusive_or, a ^ b)
LANEWISE(invert, ~a)
LANEWISE(shift_left, shifted_left(a, b))
LANEWISE(shift_right, shifted_right(type, a, b))
LANEWISE(funnel_left_wrap, joined(a, b) << (c & 31) >> 32)
LANEWISE(funnel_left_clamp, joined(a, b) << capped(c, 32) >> 32)
LANEWISE(funnel_right_wrap, joined(a, b) >> (c & 31))
LANEWISE(funnel_right_clamp, joined(a, b) >> capped(c, 32))
LANEWISE(count_ones, __builtin_popcountll(widen(type, a)))
LANEWISE(count_leading_zeros, type.bits - bit_length(widen(type, a)))
LANEWISE(find_top, top_position(type, a))
LANEWISE(find_shift, shift_to_top(type, a))
LANEWISE(reverse, reversed(type, a))
LANEWISE(extract, extracted(type, a, b, c))
LANEWISE(insert, inserted(a, b, c, d))
LANEWISE(make_mask, low_bits(capped(b, 32)) << capped(a, 32))
LANEWISE(permute, permuted(joined(a, b), c))

/* An input that equals `deciding` settles the result, even if the other is undefined. */
static void run_logic(struct warp *warp, const struct instruction *in, lane_mask lanes,
                      handler *plain, uint64_t deciding)
{
    lane_mask settled = 0;
    FOR_LANES (lane, undefined_inputs(warp, in) & lanes) {
        for (unsigned i = 0; i < 2; i++) {
            const struct row *row = input(warp, in, i);
            if (widen(in->type, row->lane[lane] ^ deciding) == 0)
                settled |= lane_bit(lane) & ~row->undefined;
        }
    }
    plain(warp, in, lanes);
    warp->registers[in->outputs[0]].undefined &= ~settled;
}

static void logical_and(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    run_logic(warp, in, lanes, plain_and, 0);
}

static void logical_or(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    run_logic(warp, in, lanes, plain_or, UINT64_MAX);
}

const struct opcode ptx_bit_opcodes[] = {
    {"and", UNSIGNED | PREDICATE, FORM_VALUE, logical_and},
    {"or", UNSIGNED | PREDICATE, FORM_VALUE, logical_or},
    {"xor", UNSIGNED | PREDICATE, FORM_VALUE, exclusive_or},
    {"not", UNSIGNED | PREDICATE, FORM_VALUE, invert},
    {"shl", UNSIGNED, FORM_VALUE, shift_left},
    {"shr", INTEGER, FORM_VALUE, shift_right},
    {"shf.l.wrap", UNSIGNED, FORM_VALUE, funnel_left_wrap},
    {"shf.l.clamp", UNSIGNED, FORM_VALUE, funnel_left_clamp},
    {"shf.r.wrap", UNSIGNED, FORM_VALUE, funnel_right_wrap},
    {"shf.r.clamp", UNSIGNED, FORM_VALUE, funnel_right_clamp},
    {"popc", UNSIGNED, FORM_VALUE, count_ones},
    {"clz", UNSIGNED, FORM_VALUE, count_leading_zeros},
    {"bfind", INTEGER, FORM_VALUE, find_top},
    {"bfind.shiftamt", INTEGER, FORM_VALUE, find_shift},
    {"brev", UNSIGNED, FORM_VALUE, reverse},
    {"bfe", INTEGER, FORM_VALUE, extract},
    {"bfi", UNSIGNED, FORM_VALUE, insert},
    {"bmsk.clamp", UNSIGNED, FORM_VALUE, make_mask},
    {"prmt", UNSIGNED, FORM_VALUE, permute},
    {0},
};
