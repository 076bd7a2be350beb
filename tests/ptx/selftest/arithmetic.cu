/* Each instruction family against the host compiler, a loop over bits, or a known answer. */
#include "harness.h"

#include <cmath>
#include <cstdio>
#include <cstring>

#define BOTH static __host__ __device__

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using u128 = unsigned __int128;
using i128 = __int128;

template <typename To, typename From> BOTH To reinterpret(From from)
{
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

BOTH double f64(u64 bits)
{
    return reinterpret<double>(bits);
}

BOTH float f32(u64 bits)
{
    return reinterpret<float>(u32(bits));
}

/* Host and device may differ in the bits of a NaN. */
BOTH u64 bits(double value)
{
    return value != value ? 1 : reinterpret<u64>(value);
}

BOTH u128 wide(u64 high, u64 low)
{
    return u128(high) << 64 | low;
}

BOTH u64 fold(u128 value)
{
    return u64(value >> 64) * 31 + u64(value);
}

template <typename T> BOTH u64 compare(T x, T y, int which)
{
    switch (which & 7) {
    case 0:
        return x < y;
    case 1:
        return x <= y;
    case 2:
        return x > y;
    case 3:
        return x >= y;
    case 4:
        return x == y;
    case 5:
        return x != y;
    case 6:
        return !(x < y) + 2 * !(x <= y);
    default:
        return !(x > y) + 2 * !(x >= y);
    }
}

/* Bit i of the result is bit(i). */
template <typename Bit> static u64 by_bits(int count, Bit bit)
{
    u64 result = 0;
    for (int i = 0; i < count; i++)
        result |= u64(bit(i) & 1) << i;
    return result;
}

static int length_of(u64 value)
{
    return value ? 1 + length_of(value >> 1) : 0;
}

static int ones_in(u64 value)
{
    return value ? int(value & 1) + ones_in(value >> 1) : 0;
}

static std::vector<u64> operands()
{
    std::vector<u64> values = {0, 1, 2, 31, 32, 33, 63, 64, 0x80, 0xffff, 0x7fffffff, 0x80000000};
    for (u64 edge : {u64(0xffffffff), u64(1) << 32, u64(1) << 63, ~u64(0), ~u64(0) >> 1})
        values.push_back(edge);
    for (float real : {1.5F, -2.5F, INFINITY, 1e30F})
        values.push_back(reinterpret<u32>(real));
    for (double real : {0.1, 2.5, -3.5, -HUGE_VAL, 1e300, 1e-40})
        values.push_back(reinterpret<u64>(real));
    for (u64 value : random_values(14))
        values.push_back(value >> (value & 15));
    return values;
}

template <typename Operation> __global__ void apply(const u64 *x, u32 count, u64 *results)
{
    u32 i = blockIdx.x;
    u32 j = threadIdx.x;
    results[i * count + j] = Operation::on_device(x[i], x[j], x[(3 * i + j) % count]);
}

template <typename Operation> static bool agrees()
{
    std::vector<u64> x = operands();
    u32 count = x.size();
    Buffer<u64> results(count * count);
    apply<Operation><<<count, count>>>(Buffer<u64>(x), count, results);
    std::vector<u64> found = results.read();
    for (u32 i = 0; i < count; i++) {
        for (u32 j = 0; j < count; j++) {
            u64 expected = Operation::on_host(x[i], x[j], x[(3 * i + j) % count]);
            if (found[i * count + j] != expected) {
                fprintf(stderr, "a=%#lx b=%#lx: %#lx, not %#lx\n", x[i], x[j], found[i * count + j],
                        expected);
                return false;
            }
        }
    }
    return true;
}

/* Two expressions of a, b and c: for the device, and for the host. */
#define EQUALS(name, device, ...)                               \
    struct name##_operation {                                   \
        static __device__ u64 on_device(u64 a, u64 b, u64 c)    \
        {                                                       \
            return (void)a, (void)b, (void)c, u64(device);      \
        }                                                       \
        static u64 on_host(u64 a, u64 b, u64 c)                 \
        {                                                       \
            return (void)a, (void)b, (void)c, u64(__VA_ARGS__); \
        }                                                       \
    };                                                          \
    TEST(name)                                                  \
    {                                                           \
        CHECK(agrees<name##_operation>());                      \
    }
#define SAME(name, ...) EQUALS(name, (__VA_ARGS__), __VA_ARGS__)

// clang-format off
SAME(wrapping_sums, (u32(a) + u32(b)) * u32(c) - (a - b * c) + -a)
SAME(narrow_values_extend, i8(a) + i64(i16(b)) * u8(c) + u16(a) + i64(i32(b)))
SAME(widening_products, u64(i64(i32(a)) * i32(b)) ^ (u64(u32(a)) * u32(c)))
SAME(unsigned_division, b ? a / b + 3 * (c % b) + u32(a) / (u32(b) | 1) + u32(c) % (u32(b) | 1) : 0)
SAME(signed_division_32, i32(b) / 2 ? i64(i32(a) / 2 / (i32(b) / 2)) * 7 + i32(c) / 2 % i32(b) : 0)
SAME(signed_division_64, b ? u64(i64(a) / 2 / i64(b)) * 7 + i64(c) / 2 % i64(b) : 0)
SAME(sums_128, fold(wide(a, b) + wide(c, a)) ^ fold(wide(a, c) - wide(b, a)))
SAME(products_128, fold(wide(a, b) * wide(c, a)) + fold(i128(i64(a)) * i64(b)))
SAME(division_128, (b | c) ? fold(wide(a, c) / wide(b, c)) + fold(wide(a, b) % (c | 1)) : 0)
SAME(shifts_128, fold(wide(a, b) << (c & 127)) + 3 * fold(wide(a, b) >> (c & 127)))
SAME(shifts, (a << (b & 63)) ^ (c >> (b & 63)) ^ u64(i64(a) >> (c & 63)) ^ u64(i32(a) >> (b & 31)))
SAME(logic, (a & b) ^ (~a | c))
SAME(signed_comparisons, compare<i32>(a, b, c) + 4 * compare<i64>(a, b, c) + 16 * compare<i16>(a, b, c))
SAME(unsigned_comparisons, compare<u32>(a, b, c) + 4 * compare<u64>(a, b, c))
SAME(real_comparisons, compare(f32(a), f32(b), c) + 4 * compare(f64(a), f64(b), c))
SAME(double_arithmetic, bits(f64(a) * f64(b) + f64(c)) ^ bits(f64(a) / f64(b) - fabs(f64(c))))
SAME(float_arithmetic, bits(f32(a) * f32(b) + f32(c)) ^ bits(-f32(a) / f32(b) - fabsf(f32(c))))
SAME(fused_and_roots, bits(fma(f64(a), f64(b), f64(c))) + bits(sqrt(f64(a))) + bits(1 / f32(b)))
SAME(integers_to_reals, bits(double(a)) + bits(float(b)) + bits(float(i32(c))) + bits(double(i64(c))))
SAME(narrowing_and_sign, bits(float(f64(a))) + bits(copysign(f64(b), f64(c))))
SAME(whole_reals, bits(floor(f64(a))) + 3 * bits(ceilf(f32(b))) + 5 * bits(rint(f64(c))) + 7 * bits(trunc(f64(a))))
SAME(reals_to_integers, fabs(f64(a)) < 2e9 ? u64(i32(f64(a))) + u64(fabs(f64(a)) * 9e9) : 0)

EQUALS(high_products, __umul64hi(a, b) + __mul64hi(a, c) + u64(__mulhi(b, c)) + __umulhi(a, b),
       u64(u128(a) * b >> 64) + u64(i128(i64(a)) * i64(c) >> 64) +
           u64(i64(i32(b)) * i32(c) >> 32) + (u64(u32(a)) * u32(b) >> 32))
EQUALS(extremes, min(i32(a), i32(b)) + max(a, c) + llabs(i64(b) / 2),
       (i32(a) < i32(b) ? i32(a) : i32(b)) + (a > c ? a : c) + llabs(i64(b) / 2))
EQUALS(bit_counts, __popcll(a) + 100 * __clz(b) + 10000 * __clzll(c),
       ones_in(a) + 100 * (32 - length_of(u32(b))) + 10000 * (64 - length_of(c)))
EQUALS(lowest_bit, __ffsll(a), length_of(a & -a))
EQUALS(reversal, __brevll(a) ^ __brev(b),
       by_bits(64, [&](int i) { return a >> (63 - i); }) ^
           by_bits(32, [&](int i) { return b >> (31 - i); }))
EQUALS(byte_permutation, __byte_perm(a, b, c),
       by_bits(32, [&](int i) { int byte = c >> i / 8 * 4 & 7;
                                return (byte < 4 ? a : b) >> (byte % 4 * 8 + i % 8); }))
EQUALS(funnel_shifts, u64(__funnelshift_l(a, b, c)) << 32 | __funnelshift_rc(a, b, c),
       by_bits(64, [&](int i) { int from = i < 32 ? i + (u32(c) < 32 ? u32(c) : 32) : i - c % 32;
                                return from < 32 ? a >> from : b >> (from - 32); }))
EQUALS(dot_products, __dp2a_lo(u32(a), u32(b), u32(c)) ^ u32(__dp4a(i32(a), i32(b), 0)),
       (u32(u16(a)) * u8(b) + u32(u16(a >> 16)) * u8(b >> 8) + u32(c)) ^
           u32(i8(a) * i8(b) + i8(a >> 8) * i8(b >> 8) + i8(a >> 16) * i8(b >> 16) +
               i8(a >> 24) * i8(b >> 24)))
// clang-format on

static __device__ u64 bit_fields(u32 a, u32 b, u32 start, u32 length)
{
    u32 inserted, extracted, mask;
    asm("bfi.b32 %0, %1, %2, %3, %4;" : "=r"(inserted) : "r"(a), "r"(b), "r"(start), "r"(length));
    asm("bfe.u32 %0, %1, %2, %3;" : "=r"(extracted) : "r"(a), "r"(start), "r"(length));
    asm("bmsk.clamp.b32 %0, %1, %2;" : "=r"(mask) : "r"(start), "r"(length));
    return u64(inserted) << 32 | (extracted ^ mask);
}

static u64 bit_fields_by_bits(u32 a, u32 b, int start, int length)
{
    auto inside = [&](int i) { return i >= start && i < start + length; };
    return by_bits(32, [&](int i) { return inside(i) ? a >> (i - start) : b >> i; }) << 32 |
           (by_bits(32,
                    [&](int i) { return i < length && start + i < 32 ? a >> (start + i) : 0; }) ^
            by_bits(32, inside));
}

EQUALS(bit_fields_clamp, bit_fields(a, c, b % 40, c % 40), bit_fields_by_bits(a, c, b % 40, c % 40))

/* The arguments keep the compiler from working the answers out. */
__global__ void round_each_way(double one, float nan, double *out)
{
    double tiny = one * 0x1p-60;
    u64 odd = u64(one) << 63 | 1;
    double results[] = {
        __dadd_ru(one, tiny),
        __dadd_rn(one, tiny),
        __dadd_rd(-one, -tiny),
        __dadd_rz(one, -tiny),
        __fdiv_rd(one, 3),
        __fdiv_ru(one, 3),
        __double2float_ru(one + 0x1p-40),
        __double2float_rz(one * 1e300),
        __ull2double_ru(odd),
        __ull2float_rz(odd - 2),
        double(__double2int_rn(2.5 * one)),
        double(__double2int_rd(-0.5 * one)),
        double(__double2uint_ru(0.5 * one)),
        double(__double2int_rz(1e20 * one)),
        double(__double2ull_rz(-7 * one)),
        double(__float2int_rn(nan)),
        fminf(nan, one),
        fmax(-one, 2 * one),
    };
    memcpy(out, results, sizeof results);
}

TEST(rounding_modes_and_saturation_are_honoured)
{
    std::vector<double> expected = {
        1 + 0x1p-52,
        1,
        -1 - 0x1p-52,
        1 - 0x1p-53,
        0x1.555554p-2,
        0x1.555556p-2,
        1 + 0x1p-23,
        0x1.fffffep127,
        0x1p63 + 0x1p11,
        0x1p63 - 0x1p39,
        2,
        -1,
        1,
        2147483647,
        0,
        0,
        1,
        2,
    };
    Buffer<double> out(expected.size());
    round_each_way<<<1, 1>>>(1, NAN, out);
    CHECK(out.read() == expected);
}

struct Mixed {
    u8 small;
    double real;
    u16 few[3];
};

BOTH __attribute__((noinline)) Mixed stir(Mixed mixed, const u32 *table, u32 at)
{
    mixed.few[at % 3] += table[at % 8];
    if (at & 1)
        return mixed;
    mixed.real += mixed.small++;
    return mixed;
}

BOTH __attribute__((noinline)) u64 stir_twice(Mixed mixed, const u32 *table, u32 at)
{
    mixed = stir(stir(mixed, table, at), table, at >> 3);
    return u64(mixed.real) + mixed.small + mixed.few[0] * 3 + mixed.few[1] * 5 + mixed.few[2];
}

BOTH u64 call_with_local_array(u64 a, u64 b, u64 c)
{
    u32 table[8];
    for (u32 i = 0; i < 8; i++)
        table[i] = u8(a >> 8 * i);
    return stir_twice({u8(b), 0.5, {1, 2, 3}}, table, c);
}

SAME(nested_calls_pass_structs_and_local_pointers, call_with_local_array(a, b, c))

BOTH u64 tangled_loops(u64 a, u64 b, u64 c)
{
    u64 previous = c;
    for (u32 i = 0; i < a % 9; i++) {
        u64 kept = previous * 3;
        for (u64 rest = b % 1000; rest > 1; rest = rest & 1 ? 3 * rest + 1 : rest / 2) {
            if (rest % 37 == i)
                break;
            previous = c;
            c += rest ^ kept;
        }
        if (c % 11 == 0)
            return previous;
    }
    return c - previous;
}

SAME(diverging_loops_keep_each_lanes_values, tangled_loops(a, b, c))

static __device__ u32 jump_through_table(u32 index)
{
    u32 result;
    asm("{ list: .branchtargets zero, one, two; brx.idx %1, list;"
        "zero: mov.u32 %0, 10; bra done; one: mov.u32 %0, 11; bra done; two: mov.u32 %0, 12;"
        "done: }"
        : "=r"(result)
        : "r"(index));
    return result;
}

EQUALS(branch_tables, jump_through_table(a % 3) * jump_through_table(b % 3),
       (10 + a % 3) * (10 + b % 3))

__constant__ i16 primes[6] = {-2, 3, 5, 7};
__device__ u32 answer = 42;
__device__ u32 *answer_pointer = &answer;

EQUALS(module_variables_start_with_their_values, primes[a % 6] + int(*answer_pointer),
       std::vector<int>{-2, 3, 5, 7, 0, 0}[a % 6] + 42)
