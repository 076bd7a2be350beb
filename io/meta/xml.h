/* XML as a tree whose nodes also say where they are in the text, so that a caller can cut or change
 * a few and leave the rest byte for byte. */
#ifndef IO_META_XML_H
#define IO_META_XML_H

#include "io/util/bytes.h"

/* An attribute. */
struct xml_field {
    const char *name;  /* with its prefix */
    const char *value; /* decoded */

    /* In the text. */
    const char *start;       /* at the white space before its name */
    const char *value_start; /* after the opening quote */
    const char *end;         /* after the closing quote */
};

/* An element. */
struct xml_node {
    const char *name;  /* without its prefix */
    struct bytes text; /* its own character data, decoded */
    struct xml_node *parent;
    struct xml_node *first_child;
    struct xml_node *next_sibling;

    /* In the text. The last three are equal in <a/>. */
    const char *start;
    const char *name_end;
    const char *content;
    const char *content_end;
    const char *end;

    size_t field_count;
    struct xml_field fields[];
};

struct xml {
    struct xml_node *root; /* NULL if the text is not well-formed, or memory ran short */
    bool is_out_of_memory;
    const char *error; /* why there is no root */
    unsigned long line;
};

/* Reads up to the end of the root element, or to a NUL. Text that is not UTF-8 is taken for
 * Latin-1, and one that declares entities is refused. Nodes point into `text`. Returns whether
 * there is a root; call xml_free() either way. */
bool xml_parse(struct xml *xml, const char *text, size_t size);
void xml_free(struct xml *xml);

/* Each accepts NULL for a node, and a NULL `name` is any. */
const struct xml_node *xml_child(const struct xml_node *parent, const char *name);
const struct xml_node *xml_sibling(const struct xml_node *node, const char *name);

/* The next one inside `top`, at any depth, that starts after `after` does. Begin with `top`. */
const struct xml_node *xml_descendant(const struct xml_node *top, const struct xml_node *after,
                                      const char *name);

#define FOR_XML_CHILDREN(node, parent, name)                              \
    for (const struct xml_node *(node) = xml_child(parent, name); (node); \
         (node) = xml_sibling(node, name))

/* A `name` without a prefix finds one with any. NULL if there is none. */
const struct xml_field *xml_field(const struct xml_node *node, const char *name);

/* These give "" or `otherwise` for what is absent. */
const char *xml_value(const struct xml_node *node, const char *name);
uint64_t xml_whole(const struct xml_node *node, const char *name, uint64_t otherwise);
const char *xml_text(const struct xml_node *node);

/* Appends `text` as character data or a value in double quotes. */
void xml_escape(struct bytes *to, const char *text);

/* In expat.c. Its address is NULL in a program without the optional formats. */
void xml_build_tree(struct xml *xml, const char *text, size_t size, const char *encoding)
    __attribute__((weak));

#endif
