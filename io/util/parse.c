#include "parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

bool parse_digits(const char **text, uint64_t *value)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

bool parse_whole(const char *text, uint64_t min, uint64_t max, uint64_t *value)
{
    return parse_digits(&text, value) && *text == '\0' && *value >= min && *value <= max;
}

bool parse_number(const char *text, sparsehist_number *number)
{
    uint64_t whole;
    if (parse_whole(text + (*text == '+'), 0, UINT64_MAX, &whole)) {
        *number = (sparsehist_number){.kind = SPARSEHIST_NUMBER_UNSIGNED, .as.u = whole};
        return true;
    }
    if (*text == '-' && parse_whole(text + 1, 1, (uint64_t)INT64_MAX + 1, &whole)) {
        *number = (sparsehist_number){.kind = SPARSEHIST_NUMBER_SIGNED, .as.u = 0 - whole};
        return true;
    }
    char *end;
    errno = 0;
    *number = (sparsehist_number){.kind = SPARSEHIST_NUMBER_FLOAT, .as.f = strtod(text, &end)};
    bool is_out_of_range = errno == ERANGE && (isinf(number->as.f) || number->as.f == 0);
    return end != text && *end == '\0' && !isspace((unsigned char)*text) && !is_out_of_range;
}
