#include "contents.h"

#include <stdlib.h>

#include "io/meta/gdal.h"
#include "io/meta/stack.h"

static bool tells_role(uint16_t code, uint16_t type)
{
    (void)type;
    return code == TIFFTAG_SUBFILETYPE || code == TIFFTAG_OSUBFILETYPE || code == TIFFTAG_SUBIFD ||
           code == TIFFTAG_PHOTOMETRIC || code == TAG_GDAL_NODATA || code == TAG_GDAL_METADATA;
}

static bool describes_stack(uint16_t code, uint16_t type)
{
    (void)type;
    return code == TAG_DESCRIPTION || code == TAG_IMAGEJ_SIZES || code == TAG_IMAGEJ_METADATA ||
           code == TAG_METAMORPH_PLANES;
}

static bool read_ifd(const struct tiff_contents *contents, uint64_t offset,
                     bool (*wanted)(uint16_t, uint16_t), struct ifd *ifd)
{
    struct input *input = contents->source.input;
    bool is_whole = ifd_read(&contents->source, offset, wanted, ifd) && !ifd->is_cut;
    if (ifd->tags.failed)
        return fail_memory(input->failure, input->name);
    return is_whole || input_fail_truncated(input);
}

static bool is_overview(const struct tags *tags)
{
    return tags_number(tags, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE ||
           tags_number(tags, TIFFTAG_OSUBFILETYPE, 0) == OFILETYPE_REDUCEDIMAGE;
}

/* A mask belongs to the latest page of its size. One that has none hides nothing. */
static void attach_mask(struct tiff_contents *contents, const struct tiff_directory *mask)
{
    struct tiff_directory *pages = (struct tiff_directory *)contents->directories.data;
    for (size_t i = contents->directories.size / sizeof *pages; i-- > 0;) {
        if (pages[i].layout.width != mask->layout.width ||
            pages[i].layout.height != mask->layout.height)
            continue;
        bytes_add(&contents->masks, mask, sizeof *mask);
        pages[i].mask = contents->masks.size / sizeof *mask;
        return;
    }
}

static bool add_directory(struct tiff_contents *contents, struct reader *reader, uint64_t offset,
                          const struct tags *tags)
{
    struct tiff_directory directory;
    if (!tiff_directory_read(reader, offset, &directory))
        return false;
    const struct tiff_directory *first = (const struct tiff_directory *)contents->directories.data;
    if (first && (tags_number(tags, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_MASK ||
                  directory.layout.photometric == PHOTOMETRIC_MASK)) {
        attach_mask(contents, &directory);
        return true;
    }
    directory.number = contents->new_numbers.size / sizeof(uint64_t);
    directory.nodata = gdal_parse_nodata(tags_text(tags, TAG_GDAL_NODATA));
    if (!directory.nodata.kind && !gdal_pixel_nodata(tags, &directory.nodata))
        add_warning(reader->input->failure, reader->input->name,
                    "its NODATA_VALUES differ between the bands, and are ignored");
    directory.nodata_is_item = directory.nodata.kind && !tags_find(tags, TAG_GDAL_NODATA);
    bytes_add(&contents->directories, &directory, sizeof directory);
    return true;
}

/* An overview is of no use here, but a file that has lost part of one is still truncated. */
static bool check_overview(struct reader *reader, uint64_t offset)
{
    struct failure *failure = reader->input->failure;
    struct failure own = {0};
    struct tiff_directory unused;
    reader->input->failure = &own;
    tiff_directory_read(reader, offset, &unused);
    reader->input->failure = failure;
    return own.cause != CAUSE_TRUNCATED || input_fail_truncated(reader->input);
}

static bool check_sub_directories(const struct tiff_contents *contents, struct reader *reader,
                                  const struct tags *tags)
{
    const struct tag *list = tags_find(tags, TIFFTAG_SUBIFD);
    unsigned size = list ? tag_type_size(list->type) : 0;
    for (size_t place = 0; list && place < list->values.size; place += size) {
        uint64_t offset = number_load(list->values.data + place, size, IS_BIG_ENDIAN);
        if (offset == 0)
            continue;
        struct ifd ifd;
        bool is_whole =
            read_ifd(contents, offset, tells_role, &ifd) && check_overview(reader, offset);
        if (!is_overview(&ifd.tags))
            add_warning(reader->input->failure, reader->input->name,
                        "an image in a sub-directory is left out");
        tags_free(&ifd.tags);
        if (!is_whole)
            return false;
    }
    return true;
}

static bool walk_directories(struct tiff_contents *contents, struct reader *reader, uint64_t offset,
                             bool takes_overviews)
{
    /* A chain that loops comes back to the checkpoint, which moves ever more rarely. */
    uint64_t checkpoint = 0;
    uint64_t kept = 0;
    bytes_free(&contents->new_numbers);
    for (uint64_t step = 1; offset != 0; step++) {
        if (offset == checkpoint)
            return reader_fail(reader, "corrupt TIFF: its directories form a loop");
        checkpoint = (step & (step - 1)) == 0 ? offset : checkpoint;
        struct ifd ifd;
        bool is_read = read_ifd(contents, offset, tells_role, &ifd);
        if (is_read && takes_overviews && tags_find(&ifd.tags, TIFFTAG_SUBIFD))
            is_read = reader_fail(reader, "a raw camera file is not supported; develop it first");
        bool is_dropped = is_overview(&ifd.tags) && !takes_overviews;
        is_read = is_read && check_sub_directories(contents, reader, &ifd.tags) &&
                  (is_dropped ? check_overview(reader, offset)
                              : add_directory(contents, reader, offset, &ifd.tags));
        bytes_add(&contents->new_numbers, &(uint64_t){is_dropped ? DIRECTORY_DROPPED : kept++},
                  sizeof kept);
        tags_free(&ifd.tags);
        if (!is_read)
            return false;
        offset = ifd.next;
    }
    return (!contents->directories.failed && !contents->masks.failed &&
            !contents->new_numbers.failed) ||
           reader_fail_memory(reader);
}

/* A stack's description may join directories into pages, or tell of planes that have none. */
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

/* Fills `members` and `pages` from `directories` and the description. */
static bool arrange_pages(struct tiff_contents *contents, struct reader *reader)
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

bool tiff_contents_read(struct tiff_contents *contents, struct reader *reader)
{
    struct input *input = reader->input;
    if (!input_make_seekable(input))
        return false;
    contents->source = (struct ifd_source){.input = input, .size = input->size};
    uint64_t first;
    if (!ifd_read_header(&contents->source, &first) || first == 0)
        return input_fail_truncated(input);
    /* If all are marked as overviews, they were taken out of another file. */
    if (!walk_directories(contents, reader, first, false) ||
        (contents->directories.size == 0 && !walk_directories(contents, reader, first, true)))
        return false;
    struct ifd ifd;
    bool is_read = read_ifd(contents, first, describes_stack, &ifd);
    contents->stack_tags = ifd.tags;
    return is_read && arrange_pages(contents, reader);
}

void tiff_contents_free(struct tiff_contents *contents)
{
    tags_free(&contents->stack_tags);
    bytes_free(&contents->directories);
    bytes_free(&contents->new_numbers);
    bytes_free(&contents->masks);
    bytes_free(&contents->members);
    bytes_free(&contents->pages);
}

/* Has `set` filter a block. */
static void filter(struct metadata *metadata, uint16_t code,
                   void (*set)(struct metadata *, const uint8_t *, size_t))
{
    struct bytes block = metadata_blob(metadata, code);
    if (block.size > 0)
        set(metadata, block.data, block.size);
}

bool tiff_read_metadata(const struct tiff_contents *contents,
                        const struct tiff_directory *directory, struct metadata *metadata)
{
    struct ifd ifd;
    bool is_read = read_ifd(contents, directory->offset, tag_is_portable, &ifd);
    *metadata = (struct metadata){.tags = ifd.tags};
    filter(metadata, TAG_XMP, metadata_set_xmp);
    filter(metadata, TAG_PHOTOSHOP, metadata_set_photoshop);
    return is_read;
}
