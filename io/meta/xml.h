/* Finding elements and attributes in XML text. A few are read or cut out and all else must stay
 * byte for byte, which a parser that builds a tree does not promise. */
#ifndef IO_META_XML_H
#define IO_META_XML_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct xml_element {
    const char *start;
    const char *attributes; /* just after the name */
    const char *content;    /* just after the opening tag */
    const char *content_end;
    const char *end;
};

struct xml_attribute {
    const char *start; /* at the space before its name */
    const char *value;
    size_t length; /* of the value; a quote follows */
};

/* The first whole element called `name`, with any prefix. It must not nest in itself. */
bool xml_find(const char *from, const char *end, const char *name, struct xml_element *element);

bool xml_attribute(const struct xml_element *element, const char *name,
                   struct xml_attribute *attribute);
bool xml_attribute_starts(const struct xml_element *element, const char *name, const char *prefix);
uint64_t xml_number(const struct xml_element *element, const char *name, uint64_t otherwise);

#endif
