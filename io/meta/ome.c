#include "stack.h"

#include <inttypes.h>
#include <string.h>

#include "io/image.h"
#include "xml.h"

static bool find_root(const char *description, struct xml_element *root)
{
    return xml_find(description, description + strlen(description), "OME", root);
}

bool ome_describes(const char *description)
{
    struct xml_element root;
    return find_root(description, &root);
}

/* A set of files shares one description, in which each plane names its file by a UUID. */
static bool is_elsewhere(const struct xml_element *root, const struct xml_element *data)
{
    struct xml_element uuid;
    struct xml_attribute own;
    return xml_find(data->content, data->content_end, "UUID", &uuid) &&
           xml_attribute(root, "UUID", &own) &&
           !memmem(uuid.content, (size_t)(uuid.content_end - uuid.content), own.value, own.length);
}

/* ---- Which directory is which plane ---- */

enum {
    AXES = 3
};

/* Z, C and T, fastest first. */
struct axes {
    char letters[AXES];
    uint64_t sizes[AXES];
    uint64_t planes;
};

static uint64_t number_for_axis(const struct xml_element *element, const char *prefix, char letter,
                                uint64_t otherwise)
{
    char name[8];
    char *end = stpcpy(name, prefix);
    end[0] = letter;
    end[1] = '\0';
    return xml_number(element, name, otherwise);
}

static struct axes axes_of(const struct xml_element *pixels, uint32_t samples)
{
    struct axes axes = {.letters = {'Z', 'C', 'T'}, .planes = 1};
    struct xml_attribute order;
    if (xml_attribute(pixels, "DimensionOrder", &order) && order.length == 2 + AXES)
        memcpy(axes.letters, order.value + 2, AXES);
    struct xml_element channel;
    if (xml_find(pixels->content, pixels->content_end, "Channel", &channel))
        samples = (uint32_t)max_u64(1, xml_number(&channel, "SamplesPerPixel", samples) % 65536);
    for (unsigned axis = 0; axis < AXES; axis++) {
        uint64_t size = number_for_axis(pixels, "Size", axes.letters[axis], 1);
        axes.sizes[axis] = max_u64(1, axes.letters[axis] == 'C' ? size / samples : size);
        axes.planes = saturating_product(axes.planes, axes.sizes[axis]);
    }
    return axes;
}

static struct plane_place place_of(const struct axes *axes, uint64_t series, uint64_t plane)
{
    struct plane_place place = {.series = series};
    uint64_t stride = 1;
    for (unsigned axis = 0; axis < AXES; plane /= axes->sizes[axis++]) {
        uint64_t coordinate = plane % axes->sizes[axis];
        if (axes->letters[axis] == 'C') {
            place.channel = coordinate;
        } else {
            place.position += coordinate * stride;
            stride *= axes->sizes[axis];
        }
    }
    return place;
}

/* Returns how many directories it placed. */
static uint64_t place_run(const struct xml_element *data, const struct axes *axes, uint64_t series,
                          struct plane_place *places, uint64_t count)
{
    uint64_t first = 0;
    for (unsigned axis = AXES; axis-- > 0;)
        first = first * axes->sizes[axis] + number_for_axis(data, "First", axes->letters[axis], 0);
    /* Without a count, a run is one directory if it names one, and otherwise all. */
    uint64_t directory = xml_number(data, "IFD", UINT64_MAX);
    uint64_t length = directory == UINT64_MAX ? count : 1;
    length = xml_number(data, "PlaneCount", xml_number(data, "NumPlanes", length));
    directory = directory == UINT64_MAX ? 0 : directory;
    if (directory >= count || first >= axes->planes)
        return 0;
    length = min_u64(length, min_u64(count - directory, axes->planes - first));
    for (uint64_t i = 0; i < length; i++)
        places[directory + i] = place_of(axes, series, first + i);
    return length;
}

void ome_place_planes(const char *description, uint32_t samples, struct plane_place *places,
                      uint64_t count)
{
    struct xml_element root;
    if (!find_root(description, &root))
        return;
    uint64_t series = 0;
    uint64_t placed = 0; /* bounds the work that runs which overlap can cause */
    for (struct xml_element pixels = {.end = root.content};
         xml_find(pixels.end, root.content_end, "Pixels", &pixels); series++) {
        struct axes axes = axes_of(&pixels, samples);
        for (struct xml_element data = {.end = pixels.content};
             placed < 2 * count && xml_find(data.end, pixels.content_end, "TiffData", &data);) {
            if (!is_elsewhere(&root, &data))
                placed += place_run(&data, &axes, series, places, count);
        }
    }
}

/* ---- The output's description ---- */

const char *ome_type_name(sparsehist_type type)
{
    static const char *const names[SPARSEHIST_F64 + 1] = {
        [SPARSEHIST_U8] = "uint8",  [SPARSEHIST_I8] = "int8",    [SPARSEHIST_U16] = "uint16",
        [SPARSEHIST_I16] = "int16", [SPARSEHIST_U32] = "uint32", [SPARSEHIST_I32] = "int32",
        [SPARSEHIST_F32] = "float", [SPARSEHIST_F64] = "double",
    };
    return names[type];
}

bool ome_can_describe_part(const char *description)
{
    struct xml_element root;
    struct xml_element pixels;
    struct xml_element other;
    if (!find_root(description, &root) ||
        !xml_find(root.content, root.content_end, "Pixels", &pixels) ||
        xml_find(pixels.end, root.content_end, "Pixels", &other))
        return false;
    for (struct xml_element data = {.end = pixels.content};
         xml_find(data.end, pixels.content_end, "TiffData", &data);) {
        if (is_elsewhere(&root, &data))
            return false;
    }
    return true;
}

struct editor {
    struct bytes text;
    const char *copied; /* the old text is dealt with up to here */
};

/* Leaves out the old text from `start` to `end`. What is printed next takes its place. */
static void cut(struct editor *editor, const char *start, const char *end)
{
    bytes_add(&editor->text, editor->copied, (size_t)(start - editor->copied));
    editor->copied = end;
}

static bool cut_attribute(struct bytes *tag, const char *name)
{
    const char *text = bytes_text(tag);
    struct xml_element element = {.attributes = text, .content = text + tag->size};
    struct xml_attribute attribute;
    if (!xml_attribute(&element, name, &attribute))
        return false;
    const char *end = attribute.value + attribute.length + 1;
    memmove(tag->data + (attribute.start - text), end, (size_t)(element.content - end) + 1);
    tag->size -= (size_t)(end - attribute.start);
    return true;
}

static void rewrite_attributes(struct editor *editor, const struct xml_element *pixels,
                               const struct stack_change *change)
{
    struct bytes rest = {0};
    bytes_add(&rest, pixels->attributes, (size_t)(pixels->content - pixels->attributes));
    cut(editor, pixels->attributes, pixels->content);
    cut_attribute(&rest, "SignificantBits");
    bool widens = xml_attribute_starts(pixels, "Type", "bit");
    const char *type = ome_type_name(widens && !change->type ? SPARSEHIST_U8 : change->type);
    if (type && cut_attribute(&rest, "Type"))
        bytes_print(&editor->text, " Type=\"%s\"", type);
    if (change->is_part) {
        bool is_movie = xml_number(pixels, "SizeZ", 1) == 1;
        cut_attribute(&rest, "DimensionOrder");
        cut_attribute(&rest, "SizeZ");
        cut_attribute(&rest, "SizeT");
        bytes_print(&editor->text,
                    " DimensionOrder=\"XYCZT\" SizeZ=\"%" PRIu64 "\" SizeT=\"%" PRIu64 "\"",
                    is_movie ? 1 : change->pages, is_movie ? change->pages : 1);
    }
    bytes_add(&editor->text, rest.data, rest.size);
    editor->text.failed |= rest.failed;
    bytes_free(&rest);
}

/* One run takes the place of all the old ones, and of the notes on each plane that follow them. */
static void list_part(struct editor *editor, const struct xml_element *pixels,
                      const struct stack_change *change)
{
    struct xml_element first;
    if (!xml_find(pixels->content, pixels->content_end, "TiffData", &first))
        return;
    cut(editor, first.attributes, pixels->content_end);
    bytes_print(&editor->text, " IFD=\"0\" PlaneCount=\"%" PRIu64 "\"/>",
                change->pages * change->planes);
}

/* Where the first directory of a run goes. */
static uint64_t new_number_of(const struct xml_element *data, const struct stack_change *change)
{
    uint64_t number = xml_number(data, "IFD", 0);
    return number < change->directory_count ? change->new_numbers[number] : number;
}

/* A reader that met the input's file name here would show the input's pixels. */
static void relist_whole(struct editor *editor, const struct xml_element *root,
                         const struct xml_element *pixels, const struct stack_change *change)
{
    for (struct xml_element data = {.end = pixels->content};
         xml_find(data.end, pixels->content_end, "TiffData", &data);) {
        if (is_elsewhere(root, &data))
            continue;
        struct xml_attribute number;
        if (xml_attribute(&data, "IFD", &number)) {
            cut(editor, number.value, number.value + number.length);
            bytes_print(&editor->text, "%" PRIu64, new_number_of(&data, change));
        }
        struct xml_element uuid;
        if (xml_find(data.content, data.content_end, "UUID", &uuid))
            cut(editor, uuid.start, uuid.end);
    }
}

static bool is_dropped(const struct xml_element *root, const struct xml_element *pixels,
                       const struct stack_change *change)
{
    struct xml_element data;
    return xml_find(pixels->content, pixels->content_end, "TiffData", &data) &&
           !is_elsewhere(root, &data) && new_number_of(&data, change) == DIRECTORY_DROPPED;
}

void ome_rewrite(struct tags *tags, const struct stack_change *change)
{
    struct editor editor = {.copied = tags_text(tags, TAG_DESCRIPTION)};
    const char *end = editor.copied + strlen(editor.copied);
    struct xml_element root;
    if (!find_root(editor.copied, &root))
        return;
    for (struct xml_element image = {.end = root.content};
         xml_find(image.end, root.content_end, "Image", &image);) {
        struct xml_element pixels;
        if (!xml_find(image.content, image.content_end, "Pixels", &pixels))
            continue;
        if (is_dropped(&root, &pixels, change)) {
            cut(&editor, image.start, image.end);
            continue;
        }
        rewrite_attributes(&editor, &pixels, change);
        if (change->is_part)
            list_part(&editor, &pixels, change);
        else
            relist_whole(&editor, &root, &pixels, change);
    }
    cut(&editor, end, end);
    tags_adopt(tags, TAG_DESCRIPTION, TYPE_ASCII, &editor.text);
}
