#include "base/number.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/shortest.h"

/* Outside 10^-4 to 10^16 an exponent reads better than the zeros. */
enum {
    MIN_PLAIN_EXPONENT = -4,
    MAX_PLAIN_EXPONENT = 15
};

static char *put_text(char *text, const char *source, int length)
{
    memcpy(text, source, (size_t)length);
    return text + length;
}

static char *put_zeros(char *text, int count)
{
    memset(text, '0', (size_t)count);
    return text + count;
}

char *put_unsigned(char *text, uint64_t value)
{
    char digits[20];
    int first = sizeof digits;
    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    return put_text(text, digits + first, (int)sizeof digits - first);
}

/* The point goes after `whole` digits, which may be none or more than there are. */
static char *put_with_point(char *text, const char *digits, int count, int whole)
{
    if (whole >= count)
        return put_zeros(put_text(text, digits, count), whole - count);
    if (whole <= 0)
        return put_text(put_zeros(put_text(text, "0.", 2), -whole), digits, count);
    text = put_text(text, digits, whole);
    *text++ = '.';
    return put_text(text, digits + whole, count - whole);
}

static char *put_decimal(char *text, struct decimal decimal)
{
    char digits[MAX_NUMBER_LENGTH];
    int count = (int)(put_unsigned(digits, decimal.digits) - digits);
    int exponent = decimal.exponent + count - 1;
    if (exponent >= MIN_PLAIN_EXPONENT && exponent <= MAX_PLAIN_EXPONENT)
        return put_with_point(text, digits, count, exponent + 1);
    text = put_with_point(text, digits, count, 1);
    text = put_text(text, exponent < 0 ? "e-" : "e+", 2);
    text = put_zeros(text, abs(exponent) < 10 ? 1 : 0);
    return put_unsigned(text, (uint64_t)abs(exponent));
}

static char *put_float(char *text, double value, sparsehist_type type)
{
    if (isnan(value))
        return put_text(text, "nan", 3);
    if (value < 0)
        *text++ = '-';
    if (isinf(value))
        return put_text(text, "inf", 3);
    if (value == 0)
        return put_zeros(text, 1);
    return put_decimal(text, shortest_decimal(fabs(value), type));
}

char *put_number(char *text, sparsehist_number number, sparsehist_type type)
{
    if (number.kind == SPARSEHIST_NUMBER_FLOAT)
        return put_float(text, number.as.f, type);
    if (number.kind == SPARSEHIST_NUMBER_SIGNED && number.as.i < 0)
        return put_unsigned(put_text(text, "-", 1), 0 - number.as.u);
    return put_unsigned(text, number.as.u);
}

char *put_json_number(char *text, sparsehist_number number, sparsehist_type type)
{
    bool is_float = number.kind == SPARSEHIST_NUMBER_FLOAT;
    if (number.kind == SPARSEHIST_NUMBER_NONE || (is_float && isnan(number.as.f)))
        return put_text(text, "null", 4);
    int quotes = is_float && isinf(number.as.f);
    return put_text(put_number(put_text(text, "\"", quotes), number, type), "\"", quotes);
}

struct number_text number_as_text(sparsehist_number number, sparsehist_type type)
{
    struct number_text result = {""};
    put_number(result.text, number, type);
    return result;
}

struct number_text count_as_text(uint64_t count)
{
    char digits[MAX_NUMBER_LENGTH];
    int length = (int)(put_unsigned(digits, count) - digits);
    struct number_text result = {""};
    char *text = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *text++ = ',';
        *text++ = digits[i];
    }
    return result;
}
