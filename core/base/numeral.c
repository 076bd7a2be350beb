#include "base/numeral.h"

#include "base/half.h"
#include "base/number.h"
#include "base/shortest.h"

#include <math.h>
#include <stdlib.h>

/* digits * 10^exponent. Spelt without a mark, the C library reads it alike in every locale. */
struct spelling {
    char digits[MAX_NUMERAL_LENGTH + MAX_NUMBER_LENGTH + 3];
    int count; /* without leading zeros */
    int exponent;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static int take_digits(const char **text, struct spelling *spelling)
{
    const char *start = *text;
    for (; is_digit(**text) && spelling->count < MAX_NUMERAL_LENGTH; ++*text) {
        spelling->digits[spelling->count] = **text;
        spelling->count += spelling->count > 0 || **text != '0';
    }
    return (int)(*text - start);
}

static bool take_sign(const char **text)
{
    static const char typeset_minus[] = "\xe2\x88\x92";
    size_t length = **text == '-' || **text == '+';
    if (**text == *typeset_minus && strncmp(*text, typeset_minus, 3) == 0)
        length = 3;
    bool is_negative = length > 0 && **text != '+';
    *text += length;
    return is_negative;
}

static bool take_exponent(const char **text, int *exponent)
{
    bool is_negative = take_sign(text);
    const char *start = *text;
    for (; is_digit(**text); ++*text)
        *exponent = *exponent < 100000 ? 10 * *exponent + (**text - '0') : *exponent;
    *exponent = is_negative ? -*exponent : *exponent;
    return *text > start;
}

static const char *spelt(struct spelling *spelling)
{
    char *end = spelling->digits + spelling->count;
    *end++ = 'e';
    sparsehist_number exponent = {SPARSEHIST_NUMBER_SIGNED, .as.i = spelling->exponent};
    *put_number(end, exponent, SPARSEHIST_I32) = '\0';
    return spelling->digits;
}

static bool is_whole(const struct spelling *spelling, uint64_t *magnitude)
{
    int length = spelling->count > 0 ? spelling->count + spelling->exponent : 0;
    bool fits = length >= 0;
    *magnitude = 0;
    for (int i = 0; fits && i < length; i++)
        fits = !__builtin_mul_overflow(*magnitude, 10, magnitude) &&
               !__builtin_add_overflow(
                   *magnitude, i < spelling->count ? spelling->digits[i] - '0' : 0, magnitude);
    for (int i = length; fits && i < spelling->count; i++)
        fits = spelling->digits[i] == '0';
    return fits;
}

static bool is_infinity(const char *text)
{
    size_t length = 0;
    while (length < 8 && (text[length] | 0x20) == "infinity"[length])
        length++;
    return text[length] == '\0' && (length == 3 || length == 8);
}

bool numeral_read(const char *text, struct numeral *numeral)
{
    *numeral = (struct numeral){.number.kind = SPARSEHIST_NUMBER_FLOAT};
    bool is_negative = take_sign(&text);
    numeral->number.as.f = is_negative ? -INFINITY : INFINITY;
    if (is_infinity(text))
        return true;

    struct spelling spelling;
    spelling.count = spelling.exponent = 0;
    int before_mark = take_digits(&text, &spelling);
    bool starts_a_group = before_mark == spelling.count && before_mark >= 1 && before_mark <= 3;
    if (*text == '.' || *text == ',')
        numeral->mark = *text++;
    int after_mark = take_digits(&text, &spelling);
    bool has_exponent = *text == 'e' || *text == 'E';
    bool is_a_spreadsheets = *text == 'E' && numeral->mark;
    text += has_exponent;
    if (before_mark + after_mark == 0 ||
        (has_exponent && !take_exponent(&text, &spelling.exponent)) || *text)
        return false;
    spelling.exponent -= after_mark;
    numeral->may_be_grouped = starts_a_group && after_mark == 3 && !has_exponent;
    numeral->is_abridged =
        spelling.exponent > 0 && (is_a_spreadsheets || spelling.count + spelling.exponent > 11);

    uint64_t magnitude;
    if (!numeral->is_abridged && is_whole(&spelling, &magnitude) &&
        (!is_negative || magnitude <= (uint64_t)1 << 63)) {
        is_negative &= magnitude > 0;
        numeral->number.kind = is_negative ? SPARSEHIST_NUMBER_SIGNED : SPARSEHIST_NUMBER_UNSIGNED;
        numeral->number.as.u = is_negative ? 0 - magnitude : magnitude;
        return true;
    }
    double value = strtod(spelt(&spelling), NULL);
    numeral->number.as.f = is_negative ? -value : value;
    return isfinite(value);
}

static size_t group_mark_at(const char *text, char mark)
{
    static const char *const marks[] = {" ",           "'", "\xa0", "\xc2\xa0", "\xe2\x80\xaf",
                                        "\xe2\x80\x99"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        if (strncmp(text, marks[i], strlen(marks[i])) == 0)
            return strlen(marks[i]);
    }
    return *text == mark;
}

bool numeral_read_grouped(const char *text, char mark, uint64_t *whole)
{
    struct spelling spelling = {.count = 0};
    int digits = take_digits(&text, &spelling);
    bool is_grouped = digits >= 1 && digits <= 3 && digits == spelling.count;
    while (is_grouped && *text) {
        size_t length = group_mark_at(text, mark);
        text += length;
        is_grouped = length > 0 && take_digits(&text, &spelling) == 3;
    }
    return is_grouped && is_whole(&spelling, whole);
}

const char *numeral_fault_as_count(const struct numeral *numeral)
{
    sparsehist_number number = numeral->number;
    bool is_float = number.kind == SPARSEHIST_NUMBER_FLOAT;
    if (number.kind == SPARSEHIST_NUMBER_SIGNED || (is_float && number.as.f < 0))
        return "is negative";
    if (numeral->may_be_grouped)
        return "is ambiguous; write it without decimals and thousands separators";
    if (is_float && number.as.f >= 0x1p64)
        return "is more than 2^64 - 1";
    if (numeral->is_abridged)
        return ABRIDGED;
    return is_float ? "is not a whole number" : NULL;
}

float float_of_decimal(double value)
{
    /* Only a double midway between two floats is in doubt, and it ends in 28 zero bits or more. */
    if (bits_of_double(value) << 36 || (float)value == value)
        return (float)value;
    struct decimal decimal = shortest_decimal(fabs(value), SPARSEHIST_F64);
    struct spelling spelling = {.exponent = decimal.exponent};
    spelling.count = (int)(put_unsigned(spelling.digits, decimal.digits) - spelling.digits);
    return copysignf(strtof(spelt(&spelling), NULL), value < 0 ? -1 : 1);
}
