/* Every number between the midpoints to a float's two neighbours reads back as that float. So:
 * scale the midpoints and the value exactly to 64-bit integers, then drop decimal digits for as
 * long as an integer is left between the midpoints. */
#include "base/shortest.h"

#include <math.h>
#include <stdbool.h>

__extension__ typedef unsigned __int128 uint128;

/* 2^56 * 5^326 is the largest number that occurs. */
enum {
    LIMBS = 14,
    FIVES_IN_LIMB = 27
};

struct big {
    uint64_t limbs[LIMBS]; /* lowest first */
    int size;
    bool is_inexact; /* a remainder was dropped */
};

static uint64_t power_of_five(int exponent)
{
    uint64_t power = 1;
    for (uint64_t square = 5; exponent > 0; exponent /= 2, square *= square)
        power *= exponent % 2 ? square : 1;
    return power;
}

static void multiply(struct big *big, uint64_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < big->size; i++) {
        uint128 product = (uint128)big->limbs[i] * factor + carry;
        big->limbs[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    if (carry)
        big->limbs[big->size++] = carry;
}

static void divide(struct big *big, uint64_t divisor)
{
    uint64_t remainder = 0;
    for (int i = big->size; i-- > 0;) {
        uint128 part = (uint128)remainder << 64 | big->limbs[i];
        big->limbs[i] = (uint64_t)(part / divisor);
        remainder = (uint64_t)part - big->limbs[i] * divisor;
    }
    big->is_inexact |= remainder != 0;
}

/* The result must fit 64 bits. */
static uint64_t shift_right(struct big *big, int bits)
{
    int limb = bits / 64;
    for (int i = 0; i < limb; i++)
        big->is_inexact |= big->limbs[i] != 0;
    big->is_inexact |= (big->limbs[limb] & (((uint64_t)1 << bits % 64) - 1)) != 0;
    uint128 high = limb + 1 < big->size ? big->limbs[limb + 1] : 0;
    return (uint64_t)((high << 64 | big->limbs[limb]) >> bits % 64);
}

static int min_u64(int a, int b)
{
    return a < b ? a : b;
}

struct scaled {
    uint64_t whole;
    bool has_fraction;
};

/* number * 2^binary / 10^decimal */
static struct scaled scale(uint64_t number, int binary, int decimal)
{
    struct big big = {.limbs = {number}, .size = 1};
    int twos = binary - decimal;
    for (int left = twos; left > 0; left -= 63)
        multiply(&big, (uint64_t)1 << min_u64(left, 63));
    for (int left = -decimal; left > 0; left -= FIVES_IN_LIMB)
        multiply(&big, power_of_five(min_u64(left, FIVES_IN_LIMB)));
    for (int left = decimal; left > 0; left -= FIVES_IN_LIMB)
        divide(&big, power_of_five(min_u64(left, FIVES_IN_LIMB)));
    uint64_t whole = shift_right(&big, twos < 0 ? -twos : 0);
    return (struct scaled){whole, big.is_inexact};
}

/* mantissa * 2^exponent, as its type stores it. */
struct binary {
    uint64_t mantissa;
    int exponent;
    bool is_nearer_below; /* a power of two: the neighbour below is half as far away */
};

static struct binary split(double value, sparsehist_type type)
{
    int bits = type == SPARSEHIST_F16 ? 11 : type == SPARSEHIST_F32 ? 24 : 53;
    int lowest = type == SPARSEHIST_F16 ? -24 : type == SPARSEHIST_F32 ? -149 : -1074;
    int exponent;
    double fraction = frexp(value, &exponent);
    uint64_t mantissa = (uint64_t)(int64_t)(fraction * 0x1p53) >> (53 - bits);
    exponent -= bits;
    if (exponent <= lowest)
        return (struct binary){mantissa >> (lowest - exponent), lowest, false};
    return (struct binary){mantissa, exponent, fraction == 0.5};
}

struct decimal shortest_decimal(double value, sparsehist_type type)
{
    /* In quarters of the last place. The scale makes a quarter 10 to 100 units. */
    struct binary binary = split(value, type);
    uint64_t quarters = 4 * binary.mantissa;
    int twos = binary.exponent - 2;
    int tens = (int)floor(twos * 0.30102999566398120) - 1;
    struct scaled below = scale(quarters - (binary.is_nearer_below ? 1 : 2), twos, tens);
    struct scaled middle = scale(quarters, twos, tens);
    struct scaled above = scale(quarters + 2, twos, tens);

    /* A midpoint itself reads back as the neighbour whose mantissa is even. */
    bool owns_midpoints = binary.mantissa % 2 == 0;
    uint64_t low = below.whole + (below.has_fraction || !owns_midpoints ? 1 : 0);
    uint64_t high = above.whole - (above.has_fraction || owns_midpoints ? 0 : 1);

    uint64_t digits = middle.whole;
    uint64_t dropped = 0;
    bool has_tail = middle.has_fraction;
    for (; (low + 9) / 10 <= high / 10; tens++) {
        has_tail |= dropped != 0;
        dropped = digits % 10;
        digits /= 10;
        low = (low + 9) / 10;
        high /= 10;
    }
    digits += dropped > 5 || (dropped == 5 && (has_tail || digits % 2 == 1)) ? 1 : 0;
    return (struct decimal){digits < low ? low : digits > high ? high : digits, tens};
}
