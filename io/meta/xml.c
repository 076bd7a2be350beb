#include "xml.h"

#include <string.h>

#include "io/util/parse.h"

static bool starts_with(const char *from, const char *end, const char *text)
{
    return (size_t)(end - from) >= strlen(text) && memcmp(from, text, strlen(text)) == 0;
}

/* Just after the next `text`, or at the end. */
static const char *past(const char *from, const char *end, const char *text)
{
    const char *found = memmem(from, (size_t)(end - from), text, strlen(text));
    return found ? found + strlen(text) : end;
}

static const char *skip_until(const char *from, const char *end, const char *stops)
{
    while (from < end && !strchr(stops, *from))
        from++;
    return from;
}

static const char *skip_while(const char *from, const char *end, const char *skipped)
{
    while (from < end && *from && strchr(skipped, *from))
        from++;
    return from;
}

#define SPACES " \t\r\n"

/* Just after the name of the next tag that has it, opening or closing. NULL if there is none. */
static const char *find_tag(const char **start, const char *end, const char *name, bool closing)
{
    for (const char *at = *start; (at = memchr(at, '<', (size_t)(end - at)));) {
        *start = at++;
        if (starts_with(at, end, "!--") || starts_with(at, end, "![CDATA[")) {
            at = past(at, end, at[1] == '-' ? "-->" : "]]>");
            continue;
        }
        bool closes = starts_with(at, end, "/");
        const char *local = at + closes;
        at = skip_until(local, end, SPACES "/><");
        const char *colon = memchr(local, ':', (size_t)(at - local));
        local = colon ? colon + 1 : local;
        if (closes == closing && (size_t)(at - local) == strlen(name) &&
            starts_with(local, at, name))
            return at;
    }
    return NULL;
}

/* NULL if the tag never ends. A quoted value may hold a '>'. */
static const char *past_tag(const char *from, const char *end)
{
    for (char quote = 0; from < end; from++) {
        if (!quote && *from == '>')
            return from + 1;
        if (*from == quote)
            quote = 0;
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
    }
    return NULL;
}

bool xml_find(const char *from, const char *end, const char *name, struct xml_element *element)
{
    element->start = from;
    element->attributes = find_tag(&element->start, end, name, false);
    element->content = element->attributes ? past_tag(element->attributes, end) : NULL;
    element->content_end = element->end = element->content;
    if (!element->content || element->content[-2] == '/')
        return element->content != NULL;
    const char *closing = find_tag(&element->content_end, end, name, true);
    element->end = closing ? past_tag(closing, end) : NULL;
    return element->end != NULL;
}

bool xml_attribute(const struct xml_element *element, const char *name,
                   struct xml_attribute *attribute)
{
    const char *end = element->content;
    for (const char *at = element->attributes;;) {
        const char *found = skip_while(at, end, SPACES);
        const char *found_end = skip_until(found, end, SPACES "=");
        const char *quote = skip_until(found_end, end, "\"'");
        const char *close =
            quote < end ? memchr(quote + 1, *quote, (size_t)(end - quote - 1)) : NULL;
        if (!close)
            return false;
        if ((size_t)(found_end - found) == strlen(name) && starts_with(found, found_end, name)) {
            *attribute = (struct xml_attribute){at, quote + 1, (size_t)(close - quote - 1)};
            return true;
        }
        at = close + 1;
    }
}

bool xml_attribute_starts(const struct xml_element *element, const char *name, const char *prefix)
{
    struct xml_attribute attribute;
    return xml_attribute(element, name, &attribute) &&
           starts_with(attribute.value, attribute.value + attribute.length, prefix);
}

uint64_t xml_number(const struct xml_element *element, const char *name, uint64_t otherwise)
{
    struct xml_attribute attribute;
    uint64_t number;
    return xml_attribute(element, name, &attribute) && parse_digits(&attribute.value, &number)
               ? number
               : otherwise;
}
