#include "array.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "io/util/parse.h"

enum {
    MAX_DICTIONARY = 10000 /* as in NumPy */,
    MAX_WORD = 32,
    ALIGNMENT = 64
};

static const char *const type_codes[] = {
    [SPARSEHIST_U8] = "u1",  [SPARSEHIST_I8] = "i1",  [SPARSEHIST_U16] = "u2",
    [SPARSEHIST_I16] = "i2", [SPARSEHIST_U32] = "u4", [SPARSEHIST_I32] = "i4",
    [SPARSEHIST_U64] = "u8", [SPARSEHIST_I64] = "i8", [SPARSEHIST_F16] = "f2",
    [SPARSEHIST_F32] = "f4", [SPARSEHIST_F64] = "f8",
};

/* A parser that returns false without a failure of its own has met bad syntax. */
struct parser {
    const char *next;
    struct input *input;
    struct npy_header *header;
};

static void skip_spaces(struct parser *parser)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
}

static bool take(struct parser *parser, const char *token)
{
    skip_spaces(parser);
    size_t length = strlen(token);
    if (strncmp(parser->next, token, length) != 0)
        return false;
    parser->next += length;
    return true;
}

static bool take_string(struct parser *parser, char word[MAX_WORD])
{
    if (!take(parser, "'") && !take(parser, "\""))
        return false;
    const char *end = strchr(parser->next, parser->next[-1]);
    if (!end)
        return false;
    snprintf(word, MAX_WORD, "%.*s", (int)(end - parser->next), parser->next);
    parser->next = end + 1;
    return true;
}

/* After an item: a comma, or the closing bracket, which is left for the caller. */
static bool take_separator(struct parser *parser, char closing)
{
    return take(parser, ",") || *parser->next == closing;
}

static bool parse_type(struct parser *parser)
{
    struct input *input = parser->input;
    struct npy_header *header = parser->header;
    char word[MAX_WORD] = "";
    if (take(parser, "["))
        return fail(input->failure, input->name, "NPY arrays of records are not supported");
    if (!take_string(parser, word))
        return false;

    const char *code = word + (*word && strchr("<>|=", *word) ? 1 : 0);
    header->is_swapped = *word == (!IS_BIG_ENDIAN ? '>' : '<');
    header->is_bool = strcmp(code, "b1") == 0;
    for (sparsehist_type type = SPARSEHIST_U8; type <= SPARSEHIST_F64; type++) {
        if (strcmp(header->is_bool ? "u1" : code, type_codes[type]) == 0) {
            header->type = type;
            return true;
        }
    }
    return fail(input->failure, input->name,
                "NPY type '%s' is not supported, only bool, integers and floats of up to 64 bits",
                word);
}

static bool parse_order(struct parser *parser)
{
    parser->header->is_fortran = take(parser, "True");
    return parser->header->is_fortran || take(parser, "False");
}

static bool parse_shape(struct parser *parser)
{
    struct npy_header *header = parser->header;
    if (!take(parser, "("))
        return false;
    for (header->axes = 0; !take(parser, ")"); header->axes++) {
        uint64_t length;
        if (!parse_digits(&parser->next, &length))
            return false;
        if (header->axes == MAX_AXES)
            return fail(parser->input->failure, parser->input->name,
                        "the array has more than %d axes: pages, height, width and channels",
                        MAX_AXES);
        header->shape[header->axes] = length;
        take(parser, "L"); /* from Python 2 */
        if (!take_separator(parser, ')'))
            return false;
    }
    return true;
}

static bool parse_dictionary(struct parser *parser)
{
    static const struct {
        const char *key;
        bool (*parse)(struct parser *parser);
    } fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    enum {
        FIELDS = sizeof fields / sizeof *fields
    };

    unsigned seen = 0;
    if (!take(parser, "{"))
        return false;
    while (!take(parser, "}")) {
        char key[MAX_WORD];
        if (!take_string(parser, key) || !take(parser, ":"))
            return false;
        unsigned field = 0;
        while (field < FIELDS && strcmp(key, fields[field].key) != 0)
            field++;
        if (field == FIELDS || !fields[field].parse(parser) || !take_separator(parser, '}'))
            return false;
        seen |= 1U << field;
    }
    skip_spaces(parser);
    return seen == (1U << FIELDS) - 1 && *parser->next == '\0';
}

static bool read_dictionary_size(struct input *input, size_t *size)
{
    uint8_t start[NPY_MAGIC_SIZE + 2];
    if (!input_read(input, start, sizeof start))
        return false;
    unsigned version = start[NPY_MAGIC_SIZE];
    if (version < 1 || version > 3)
        return fail(input->failure, input->name, "NPY version %u is not supported", version);
    uint8_t bytes[4] = {0};
    if (!input_read(input, bytes, version == 1 ? 2 : 4))
        return false;
    *size = bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
    return true;
}

bool npy_header_read(struct input *input, struct npy_header *header)
{
    size_t size = 0;
    if (!read_dictionary_size(input, &size))
        return false;
    if (size > MAX_DICTIONARY)
        return fail(input->failure, input->name, "corrupt NPY: the header is too long");
    char dictionary[MAX_DICTIONARY + 1] = "";
    if (!input_read(input, dictionary, size))
        return false;
    struct parser parser = {dictionary, input, header};
    return parse_dictionary(&parser) ||
           fail(input->failure, input->name, "corrupt NPY: the header is malformed");
}

bool npy_header_write(struct output *output, const struct npy_header *header)
{
    char shape[MAX_AXES * 24] = "";
    for (unsigned axis = 0; axis < header->axes; axis++) {
        size_t used = strlen(shape);
        snprintf(shape + used, sizeof shape - used, "%s%" PRIu64 "%s", axis > 0 ? ", " : "",
                 header->shape[axis], header->axes == 1 ? "," : "");
    }
    const char *order = sparsehist_type_size(header->type) == 1 ? "|" : !IS_BIG_ENDIAN ? "<" : ">";

    enum {
        PREFIX = NPY_MAGIC_SIZE + 4
    };
    char bytes[4 * ALIGNMENT] = NPY_MAGIC "\x01";
    size_t size = PREFIX + (size_t)snprintf(bytes + PREFIX, sizeof bytes - PREFIX,
                                            "{'descr': '%s%s', 'fortran_order': False, "
                                            "'shape': (%s), }",
                                            order, type_codes[header->type], shape);
    while ((size + 1) % ALIGNMENT != 0)
        bytes[size++] = ' ';
    bytes[size++] = '\n';
    bytes[PREFIX - 2] = (char)(size - PREFIX); /* the length's high byte stays 0 */
    return output_write(output, bytes, size);
}
