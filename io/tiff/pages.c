/* A stack's description may join directories into pages, or tell of planes that have none. */
#include <stdlib.h>
#include <string.h>

#include "contents.h"
#include "io/meta/stack.h"

static size_t directory_count(const struct tiff_contents *contents)
{
    return contents->directories.size / sizeof(struct tiff_directory);
}

/* How many planes the first directory says that there are. */
static uint64_t declared_planes(const struct tiff_contents *contents, const char *description)
{
    const struct tiff_layout *layout =
        &((struct tiff_directory *)contents->directories.data)->layout;
    const struct tag *metamorph = tags_find(&contents->stack_tags, TAG_METAMORPH_PLANES);
    if (imagej_describes(description))
        return imagej_count(description, "images");
    if (metamorph)
        return metamorph->values.size / tag_type_size(metamorph->type);
    return tifffile_truncated_samples(description) / layout->width / layout->height /
           layout->samples;
}

/* Past 4 GB, ImageJ writes one directory, and the other planes follow its pixels. Programs that
 * save one plane of a stack often keep its description, though, and then nothing follows. */
static bool add_planes_without_directory(struct tiff_contents *contents, struct reader *reader,
                                         uint64_t planes)
{
    struct tiff_directory plane = *(struct tiff_directory *)contents->directories.data;
    uint64_t end =
        saturating_sum(plane.pixels_offset, saturating_product(planes, plane.pixels_size));
    bool has_directory_within = plane.offset > plane.pixels_offset && plane.offset < end;
    uint64_t first_end = plane.pixels_offset + plane.pixels_size;
    bool ends_after_one = reader->input->size <= first_end + first_end % 2; /* padded to a word */
    if (!plane.pixels_offset || has_directory_within || ends_after_one)
        return true;
    if (end > reader->input->size)
        return input_fail_truncated(reader->input);
    for (uint64_t i = 1; i < planes; i++) {
        plane.shift += plane.pixels_size;
        bytes_add(&contents->directories, &plane, sizeof plane);
    }
    return !contents->directories.failed || reader_fail_memory(reader);
}

/* The description numbers all directories of the chain. `places` has room for them. */
static void place_ome_planes(const struct tiff_contents *contents, const char *description,
                             struct plane_place *places)
{
    const struct tiff_directory *directories = (struct tiff_directory *)contents->directories.data;
    size_t chain = contents->new_numbers.size / sizeof(uint64_t);
    for (size_t i = 0; i < chain; i++)
        places[i] = (struct plane_place){.series = UINT64_MAX, .position = i};
    ome_place_planes(description, directories->layout.samples, places, chain);
    for (size_t i = 0; i < directory_count(contents); i++)
        places[i] = places[directories[i].number];
}

/* A stack's writer may give its tags to the first directory alone. */
static void share_nodata(struct tiff_contents *contents)
{
    struct tiff_directory *directories = (struct tiff_directory *)contents->directories.data;
    for (size_t i = 1; i < directory_count(contents); i++) {
        if (!directories[i].nodata.kind &&
            tiff_sample_type(&directories[i].layout) == tiff_sample_type(&directories->layout))
            directories[i].nodata = directories->nodata;
    }
}

static void place_planes(struct tiff_contents *contents, struct reader *reader,
                         const char *description, uint64_t declared, struct plane_place *places)
{
    size_t count = directory_count(contents);
    const struct tiff_directory *directories = (struct tiff_directory *)contents->directories.data;
    uint64_t channels = 1;
    if (imagej_describes(description)) {
        channels = imagej_count(description, "channels");
        contents->kind =
            declared == count && count % channels == 0 ? STACK_IMAGEJ : STACK_MISDESCRIBED;
        channels = count % channels == 0 ? channels : 1;
    } else if (directories[count - 1].shift) {
        contents->kind = STACK_MISDESCRIBED;
    }
    if (declared > count)
        add_warning(reader->input->failure, reader->input->name,
                    "the description tells of more planes than the %zu in the file", count);
    for (size_t i = 0; i < count; i++)
        places[i] = (struct plane_place){UINT64_MAX, i / channels, i % channels};
    if (ome_describes(description) && !directories[count - 1].shift) {
        contents->kind = STACK_OME;
        contents->can_describe_part = ome_can_describe_part(description);
        place_ome_planes(contents, description, places);
    }
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_page(const struct plane_place *a, const struct plane_place *b)
{
    return a->series != b->series ? compare(a->series, b->series)
                                  : compare(a->position, b->position);
}

static int by_page_and_channel(const void *left, const void *right, void *all)
{
    size_t i = *(const size_t *)left;
    size_t j = *(const size_t *)right;
    const struct plane_place *places = all;
    int order = by_page(&places[i], &places[j]);
    order = order ? order : compare(places[i].channel, places[j].channel);
    return order ? order : compare(i, j);
}

static void join_into_pages(struct tiff_contents *contents, struct plane_place *places)
{
    size_t count = directory_count(contents);
    size_t *members = (size_t *)bytes_extend(&contents->members, count * sizeof *members);
    if (!members)
        return;
    for (size_t i = 0; i < count; i++)
        members[i] = i;
    qsort_r(members, count, sizeof *members, by_page_and_channel, places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t channel_set = 0;
        for (; end < count && by_page(&places[members[first]], &places[members[end]]) == 0; end++)
            channel_set =
                channel_set * 0x100000001b3 + (places[members[end]].channel - (end - first));
        bytes_add(&contents->pages, &(struct tiff_page){first, end - first, channel_set},
                  sizeof(struct tiff_page));
    }
}

bool tiff_arrange_pages(struct tiff_contents *contents, struct reader *reader)
{
    const char *description = tags_text(&contents->stack_tags, TAG_DESCRIPTION);
    uint64_t declared = declared_planes(contents, description);
    if (directory_count(contents) == 1 && declared > 1 &&
        !add_planes_without_directory(contents, reader, declared))
        return false;
    struct plane_place *places = calloc(
        directory_count(contents) + contents->new_numbers.size / sizeof(uint64_t), sizeof *places);
    if (!places)
        return reader_fail_memory(reader);
    place_planes(contents, reader, description, declared, places);
    join_into_pages(contents, places);
    if (contents->kind != STACK_PLAIN || tifffile_describes(description))
        share_nodata(contents);
    free(places);
    return (!contents->members.failed && !contents->pages.failed) || reader_fail_memory(reader);
}
