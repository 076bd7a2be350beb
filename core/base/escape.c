#include "base/escape.h"

#include <stdio.h>
#include <string.h>

struct character {
    bool is_valid;
    uint32_t code;
    size_t length; /* 1 if it is not valid */
};

static struct character decode_utf8(const char *text)
{
    static const uint32_t min_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const struct character invalid = {false, 0xfffd, 1};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return (struct character){true, bytes[0], 1};
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return invalid;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < min_code[length] || code > 0x10ffff || is_surrogate)
        return invalid;
    return (struct character){true, code, length};
}

/* Not a control, a line separator, one that reorders the text around it, or one that XML bars. */
static bool is_plain(struct character character)
{
    uint32_t code = character.code;
    return character.is_valid && code >= 0x20 && !(code >= 0x7f && code <= 0x9f) &&
           !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069) &&
           code != 0xfffe && code != 0xffff;
}

static char *put_for_json(char *out, const char *text, struct character character)
{
    if (!is_plain(character))
        return out + snprintf(out, MAX_ESCAPE_LENGTH, "\\u%04x", character.code);
    if (*text == '"' || *text == '\\')
        *out++ = '\\';
    return mempcpy(out, text, character.length);
}

char *put_escaped(char *out, enum escape escape, const char **text)
{
    const char *start = *text;
    struct character character = decode_utf8(start);
    *text += character.length;
    if (escape == ESCAPE_JSON)
        return put_for_json(out, start, character);
    if (escape == ESCAPE_CSV && *start == '"')
        *out++ = '"';
    if (escape == ESCAPE_XML && strchr("<>&\"'", *start))
        return out + snprintf(out, MAX_ESCAPE_LENGTH, "&#%u;", character.code);
    if (escape == ESCAPE_CSV || is_plain(character))
        return mempcpy(out, start, character.length);
    for (; start < *text; start++)
        out += snprintf(out, sizeof "\\x00", "\\x%02x", (uint8_t)*start);
    return out;
}
