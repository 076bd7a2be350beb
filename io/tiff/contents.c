#include "contents.h"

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
    return is_read && tiff_arrange_pages(contents, reader);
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
