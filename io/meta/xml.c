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
