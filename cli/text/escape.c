#include "escape.h"

#include <stdbool.h>
#include <stdint.h>

struct character {
    bool is_valid;
    uint32_t code;
    size_t length; /* 1 if it is not valid */
};

static struct character decode_utf8(const char *text)
{
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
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
    if (code < least_code[length] || code > 0x10ffff || is_surrogate)
        return invalid;
    return (struct character){true, code, length};
}

/* Neither a control character, nor a line separator, nor one that reorders the text around it. */
static bool is_plain(struct character character)
{
    uint32_t code = character.code;
    return character.is_valid && code >= 0x20 && !(code >= 0x7f && code <= 0x9f) &&
           !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069);
}

void escape_for_terminal(FILE *stream, const char *text)
{
    while (*text) {
        struct character character = decode_utf8(text);
        for (size_t i = 0; i < character.length; i++, text++) {
            if (is_plain(character))
                fputc(*text, stream);
            else
                fprintf(stream, "\\x%02x", (uint8_t)*text);
        }
    }
}

void escape_for_json(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        struct character character = decode_utf8(text);
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        if (is_plain(character))
            fwrite(text, 1, character.length, stream);
        else
            fprintf(stream, "\\u%04x", character.code);
        text += character.length;
    }
    fputc('"', stream);
}
