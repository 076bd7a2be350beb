#include "xml.h"

#include <stdlib.h>
#include <string.h>

#include "io/util/parse.h"

bool xml_parse(struct xml *xml, const char *text, size_t size)
{
    *xml = (struct xml){.error = "this installation has no XML; build it with libexpat1-dev"};
    if (!xml_build_tree)
        return false;
    const char *end = text + strnlen(text, size);
    if (end - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (text < end && strchr(" \t\r\n", *text))
        text++;
    /* expat would follow UTF-16's mark, and callers could not edit the text as ASCII. */
    if (text < end && (uint8_t)*text >= 0xfe) {
        xml->error = "it is in UTF-16; save it as UTF-8";
        return false;
    }
    xml_build_tree(xml, text, (size_t)(end - text), "UTF-8");
    /* Programs write a micro sign or a degree in their code page, whatever they declare. */
    if (!xml->root && !xml->is_out_of_memory)
        xml_build_tree(xml, text, (size_t)(end - text), "ISO-8859-1");
    return xml->root != NULL;
}

void xml_free(struct xml *xml)
{
    for (struct xml_node *node = xml->root, *next; node; node = next) {
        next = node->first_child;
        node->first_child = NULL;
        if (next)
            continue;
        next = node->next_sibling ? node->next_sibling : node->parent;
        bytes_free(&node->text);
        free(node);
    }
    xml->root = NULL;
}

static const struct xml_node *first_called(const struct xml_node *node, const char *name)
{
    while (node && name && strcmp(node->name, name) != 0)
        node = node->next_sibling;
    return node;
}

const struct xml_node *xml_child(const struct xml_node *parent, const char *name)
{
    return parent ? first_called(parent->first_child, name) : NULL;
}

const struct xml_node *xml_sibling(const struct xml_node *node, const char *name)
{
    return node ? first_called(node->next_sibling, name) : NULL;
}

static const struct xml_node *following(const struct xml_node *top, const struct xml_node *node)
{
    if (node->first_child)
        return node->first_child;
    while (node != top && !node->next_sibling)
        node = node->parent;
    return node == top ? NULL : node->next_sibling;
}

const struct xml_node *xml_descendant(const struct xml_node *top, const struct xml_node *after,
                                      const char *name)
{
    while (after && (after = following(top, after)) && name && strcmp(after->name, name) != 0)
        continue;
    return after;
}

const struct xml_field *xml_field(const struct xml_node *node, const char *name)
{
    for (size_t i = 0; node && i < node->field_count; i++) {
        const char *whole = node->fields[i].name;
        const char *colon = strncmp(whole, "xmlns:", 6) == 0 ? NULL : strchr(whole, ':');
        if (strcmp(whole, name) == 0 || (colon && strcmp(colon + 1, name) == 0))
            return &node->fields[i];
    }
    return NULL;
}

const char *xml_value(const struct xml_node *node, const char *name)
{
    const struct xml_field *field = xml_field(node, name);
    return field ? field->value : "";
}

uint64_t xml_whole(const struct xml_node *node, const char *name, uint64_t otherwise)
{
    const char *value = xml_value(node, name);
    uint64_t number;
    value += strspn(value, " +");
    return parse_digits(&value, &number) ? number : otherwise;
}

const char *xml_text(const struct xml_node *node)
{
    return node ? bytes_text(&node->text) : "";
}

void xml_escape(struct bytes *to, const char *text)
{
    static const char special[] = "<>&\"";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            bytes_print(to, "%s", entities[found - special]);
        else
            bytes_add(to, text, 1);
    }
}

/* ---- Scanning without a tree ---- */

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
