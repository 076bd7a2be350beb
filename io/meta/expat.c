/* Building xml.h's tree with expat. */
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "xml.h"

#define SPACES " \t\r\n"

enum {
    CHUNK = 1 << 30 /* expat counts in int */
};

struct builder {
    XML_Parser parser;
    struct xml *xml;
    const char *text;
    struct xml_node *open;
    struct xml_node *last_child; /* of `open` */
    bool is_stopped;
};

static void stop(struct builder *builder, const char *error)
{
    builder->xml->error = error;
    builder->is_stopped = true;
    XML_StopParser(builder->parser, XML_FALSE);
}

static void run_out_of_memory(struct builder *builder)
{
    builder->xml->is_out_of_memory = true;
    stop(builder, "out of memory");
}

static const char *keep(char **pool, const char *text)
{
    const char *copy = *pool;
    *pool = stpcpy(*pool, text) + 1;
    return copy;
}

static void start_element(void *data, const char *name, const char **pairs)
{
    struct builder *builder = data;
    size_t count = (size_t)XML_GetSpecifiedAttributeCount(builder->parser) / 2;
    size_t size = sizeof(struct xml_node) + count * sizeof(struct xml_field) + strlen(name) + 1;
    for (size_t i = 0; i < 2 * count; i++)
        size += strlen(pairs[i]) + 1;
    struct xml_node *node = calloc(1, size);
    if (!node) {
        run_out_of_memory(builder);
        return;
    }
    char *pool = (char *)(node->fields + count);
    node->name = keep(&pool, strchr(name, ':') ? strchr(name, ':') + 1 : name);
    node->start = builder->text + XML_GetCurrentByteIndex(builder->parser);
    node->content = node->start + XML_GetCurrentByteCount(builder->parser);
    for (node->name_end = node->start; !strchr(SPACES "/>", *node->name_end);)
        node->name_end++;

    /* expat does not say where attributes are, but it has checked that each is in quotes. */
    for (const char *at = node->name_end; node->field_count < count; pairs += 2) {
        struct xml_field *field = &node->fields[node->field_count++];
        field->name = keep(&pool, pairs[0]);
        field->value = keep(&pool, pairs[1]);
        for (field->start = at; *at != '"' && *at != '\'';)
            at++;
        field->value_start = at + 1;
        field->end = at = (const char *)memchr(at + 1, *at, (size_t)(node->content - at - 1)) + 1;
    }

    node->parent = builder->open;
    *(builder->last_child ? &builder->last_child->next_sibling
      : builder->open     ? &builder->open->first_child
                          : &builder->xml->root) = node;
    builder->open = node;
    builder->last_child = NULL;
}

static void end_element(void *data, const char *name)
{
    (void)name;
    struct builder *builder = data;
    if (builder->is_stopped)
        return;
    struct xml_node *node = builder->last_child = builder->open;
    node->content_end = node->end = node->content;
    if (node->content[-2] != '/') {
        node->content_end = builder->text + XML_GetCurrentByteIndex(builder->parser);
        node->end = node->content_end + XML_GetCurrentByteCount(builder->parser);
    }
    builder->open = node->parent;
    if (!builder->open)
        stop(builder, NULL); /* files pad what follows with anything */
}

static void add_text(void *data, const char *text, int size)
{
    struct builder *builder = data;
    if (builder->is_stopped)
        return;
    bytes_add(&builder->open->text, text, (size_t)size);
    if (builder->open->text.failed)
        run_out_of_memory(builder);
}

/* Without entities nothing expands, nothing outside is named, and each node is in the text. */
static void refuse_entity(void *data, const char *name, int is_parameter, const char *value,
                          int length, const char *base, const char *system, const char *public,
                          const char *notation)
{
    (void)name, (void)is_parameter, (void)value, (void)length;
    (void)base, (void)system, (void)public, (void)notation;
    stop(data, "it declares entities");
}

/* Defaults would be added to each element, in a time that grows as the square of the text. */
static void refuse_defaults(void *data, const char *element, const char *name, const char *type,
                            const char *value, int is_required)
{
    (void)element, (void)name, (void)type, (void)value, (void)is_required;
    stop(data, "it declares attributes");
}

void xml_build_tree(struct xml *xml, const char *text, size_t size, const char *encoding)
{
    *xml = (struct xml){0};
    struct builder builder = {XML_ParserCreate(encoding), xml, .text = text};
    if (!builder.parser) {
        *xml = (struct xml){.is_out_of_memory = true, .error = "out of memory"};
        return;
    }
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, start_element, end_element);
    XML_SetCharacterDataHandler(builder.parser, add_text);
    XML_SetEntityDeclHandler(builder.parser, refuse_entity);
    XML_SetAttlistDeclHandler(builder.parser, refuse_defaults);
    for (size_t done = 0, part;; done += part) {
        part = min_u64(size - done, CHUNK);
        bool is_last = done + part == size;
        if (XML_Parse(builder.parser, text + done, (int)part, is_last) != XML_STATUS_OK || is_last)
            break;
    }
    if (!builder.is_stopped) {
        enum XML_Error code = XML_GetErrorCode(builder.parser);
        xml->is_out_of_memory = code == XML_ERROR_NO_MEMORY;
        xml->error = XML_ErrorString(code);
    }
    xml->line = XML_GetCurrentLineNumber(builder.parser);
    XML_ParserFree(builder.parser);
    if (xml->error)
        xml_free(xml);
}
