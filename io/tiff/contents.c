#include "contents.h"

#include <stdlib.h>
#include <string.h>

#include "io/meta/gdal.h"

static bool tells_nodata(uint16_t code, uint16_t type)
{
    (void)type;
    return code == TAG_GDAL_NODATA || code == TAG_GDAL_METADATA;
}

static bool tells_of_sub_directories(uint16_t code, uint16_t type)
{
    (void)type;
    return code == TIFFTAG_SUBFILETYPE || code == TIFFTAG_OSUBFILETYPE || code == TIFFTAG_SUBIFD;
}

static bool describes_file(uint16_t code, uint16_t type)
{
    (void)type;
    return tiff_tells_scanner(code) || code == TAG_IMAGEJ_SIZES || code == TAG_IMAGEJ_METADATA ||
           code == TAG_METAMORPH_PLANES || code == TAG_FLUOVIEW_HEADER;
}

void tiff_set_damage_aside(struct tiff_contents *contents)
{
    struct failure *failure = contents->source.input->failure;
    snprintf(contents->damage, sizeof contents->damage, "%.255s", failure->message);
    failure->cause = CAUSE_NONE;
    *failure->message = '\0';
}

/* ---- Which directories of the chain are extras, and where the others belong ---- */

static bool place_ome(struct tiff_contents *contents, struct tiff_chain *chain)
{
    struct input *input = contents->source.input;
    contents->ome =
        ome_of(tags_text(&contents->first_tags, TAG_DESCRIPTION), &contents->xml, input->name);
    contents->kind = contents->ome.root ? STACK_OME : STACK_MISDESCRIBED;
    if (!ome_place_planes(&contents->ome, tiff_link_at(chain, 0)->samples, chain->places,
                          chain->count))
        return fail_memory(input->failure, input->name);
    for (size_t i = 0; i < chain->count; i++) {
        if (chain->places[i].series != SERIES_UNNAMED)
            return true;
    }
    contents->doubt = !contents->ome.root ? "its OME description is not well-formed XML"
                      : xml_child(contents->ome.root, "BinaryOnly")
                          ? "its OME description is in another file"
                          : "its OME description lists none of its directories";
    return true;
}

/* A caller that picks pages, or keeps them apart, has no need of a guess. */
static void guess_levels(struct reader *reader, struct tiff_chain *chain)
{
    if (!reader->options.last_page && !reader->options.keeps_pages_apart && tiff_mark_levels(chain))
        reader->description.omission = OMITS_GUESSED_LEVELS;
}

static bool place_chain(struct tiff_contents *contents, struct reader *reader,
                        struct tiff_chain *chain)
{
    struct input *input = contents->source.input;
    const char *description = tags_text(&contents->first_tags, TAG_DESCRIPTION);
    /* A note of an array's shape may quote the description that its pixels came with. */
    if (tifffile_describes(description))
        return true;
    const char *markup = imagej_describes(description) ? NULL : strchr(description, '<');
    if (markup && !xml_parse(&contents->xml, markup, strlen(markup)) &&
        contents->xml.is_out_of_memory)
        return fail_memory(input->failure, input->name);
    if (markup && ome_describes(description))
        return place_ome(contents, chain);
    if (!imagej_describes(description))
        contents->scanner = tiff_scanner_of(chain, &contents->first_tags, &contents->xml);
    if (contents->scanner &&
        tiff_place_slide(chain, &contents->source, contents->scanner, &contents->xml))
        contents->kind = contents->scanner == SCANNER_QPTIFF ? STACK_TAGGED : STACK_PLAIN;
    else if (contents->scanner == SCANNER_LEICA)
        contents->doubt = "its Leica description lists none of its directories";
    else
        guess_levels(reader, chain);
    return true;
}

/* If all are marked as overviews, they were taken out of another file. */
static bool take_lone_overviews(struct reader *reader, struct tiff_chain *chain)
{
    bool has_sub_directories = false;
    for (size_t i = 0; i < chain->count; i++) {
        if (chain->is_cut || !tiff_link_at(chain, i)->is_overview)
            return true;
        has_sub_directories |= tiff_link_at(chain, i)->has_sub_directories;
    }
    for (size_t i = 0; i < chain->count; i++)
        tiff_link_at(chain, i)->is_overview = false;
    return !has_sub_directories ||
           reader_fail(reader, "a raw camera file is not supported; develop it first");
}

static bool is_extra(const struct tiff_chain *chain, size_t number)
{
    return chain->places[number].is_extra || tiff_link_at(chain, number)->is_overview;
}

/* ---- Reading the directories ---- */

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

static bool add_directory(struct tiff_contents *contents, struct reader *reader,
                          const struct tiff_link *link, const struct plane_place *place)
{
    struct tiff_directory directory;
    if (!tiff_directory_read(reader, link->offset, &directory))
        return false;
    if (link->is_mask && tiff_directory_count(contents) > 0) {
        attach_mask(contents, &directory);
        return true;
    }
    struct ifd ifd;
    bool is_read = tiff_read_ifd(&contents->source, link->offset, tells_nodata, &ifd);
    const struct tags *tags = &ifd.tags;
    directory.place = *place;
    directory.is_numbered = link->is_numbered;
    uint32_t bands = directory.layout.samples;
    directory.nodata = gdal_nodata(tags, bands);
    directory.has_nodata_values = bands > 1 && gdal_nodata_values(tags, bands, NULL);
    bytes_add(&contents->directories, &directory, is_read ? sizeof directory : 0);
    tags_free(&ifd.tags);
    return is_read;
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

static bool check_sub_directory(const struct tiff_contents *contents, struct reader *reader,
                                uint64_t offset)
{
    struct ifd ifd;
    bool is_whole = tiff_read_ifd(&contents->source, offset, tells_of_sub_directories, &ifd) &&
                    check_overview(reader, offset);
    if (!(tags_number(&ifd.tags, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) &&
        tags_number(&ifd.tags, TIFFTAG_OSUBFILETYPE, 0) != OFILETYPE_REDUCEDIMAGE)
        add_warning(reader->input->failure, reader->input->name,
                    "an image in a sub-directory is left out");
    tags_free(&ifd.tags);
    return is_whole;
}

static bool check_sub_directories(const struct tiff_contents *contents, struct reader *reader,
                                  uint64_t parent)
{
    struct ifd ifd;
    bool is_whole = tiff_read_ifd(&contents->source, parent, tells_of_sub_directories, &ifd);
    const struct tag *list = tags_find(&ifd.tags, TIFFTAG_SUBIFD);
    unsigned size = list ? tag_type_size(list->type) : 0;
    for (size_t place = 0; is_whole && list && place < list->values.size; place += size) {
        uint64_t offset = number_load(list->values.data + place, size, IS_BIG_ENDIAN);
        is_whole = offset == 0 || check_sub_directory(contents, reader, offset);
    }
    tags_free(&ifd.tags);
    return is_whole;
}

static bool read_directories(struct tiff_contents *contents, struct reader *reader,
                             const struct tiff_chain *chain)
{
    uint64_t kept = 0;
    for (size_t i = 0; i < chain->count; i++)
        bytes_add(&contents->new_numbers,
                  &(uint64_t){is_extra(chain, i) ? DIRECTORY_DROPPED : kept++}, sizeof kept);
    for (size_t i = 0; i < chain->count; i++) {
        const struct tiff_link *link = tiff_link_at(chain, i);
        if (!reader->description.omission &&
            (contents->scanner ? is_extra(chain, i) : chain->places[i].is_extra))
            reader->description.omission = OMITS_SLIDE_PARTS;
        bool is_read = is_extra(chain, i)
                           ? check_overview(reader, link->offset)
                           : add_directory(contents, reader, link, &chain->places[i]);
        if (!is_read ||
            (link->has_sub_directories && !check_sub_directories(contents, reader, link->offset))) {
            if (tiff_directory_count(contents) == 0)
                return false;
            tiff_set_damage_aside(contents);
            break;
        }
    }
    if (contents->directories.failed || contents->masks.failed || contents->new_numbers.failed)
        return reader_fail_memory(reader);
    return tiff_directory_count(contents) > 0 || input_fail_truncated(reader->input);
}

/* ---- Joining directories into pages ---- */

/* A stack's writer may give its tags to the first directory alone. */
static void share_nodata(struct tiff_contents *contents)
{
    struct tiff_directory *directories = (struct tiff_directory *)contents->directories.data;
    for (size_t i = 1; i < tiff_directory_count(contents); i++) {
        if (!directories[i].nodata.kind &&
            tiff_sample_type(&directories[i].layout) == tiff_sample_type(&directories->layout))
            directories[i].nodata = directories->nodata;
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

static int by_page_and_channel(const void *left, const void *right, void *contents)
{
    size_t i = *(const size_t *)left;
    size_t j = *(const size_t *)right;
    const struct plane_place *a = &tiff_directory_at(contents, i)->place;
    const struct plane_place *b = &tiff_directory_at(contents, j)->place;
    int order = by_page(a, b);
    order = order ? order : compare(a->channel, b->channel);
    return order ? order : compare(i, j);
}

/* In a damaged file, it stops at the first page that lacks a channel. */
static void join_into_pages(struct tiff_contents *contents)
{
    size_t count = tiff_directory_count(contents);
    size_t *members = (size_t *)bytes_extend(&contents->members, count * sizeof *members);
    if (!members)
        return;
    for (size_t i = 0; i < count; i++)
        members[i] = i;
    qsort_r(members, count, sizeof *members, by_page_and_channel, contents);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct plane_place *page = &tiff_directory_at(contents, members[first])->place;
        uint64_t channel_set = 0;
        for (; end < count; end++) {
            const struct plane_place *place = &tiff_directory_at(contents, members[end])->place;
            if (by_page(page, place) != 0)
                break;
            channel_set = channel_set * 0x100000001b3 + (place->channel - (end - first));
        }
        if (*contents->damage && end - first < page->channels)
            return;
        bytes_add(&contents->pages,
                  &(struct tiff_page){first, end - first, channel_set ^ page->channel_names},
                  sizeof(struct tiff_page));
    }
}

/* What follows a whole page may be the rest of a stack, so it is missed unless it is not wanted. */
static bool check_damage(const struct tiff_contents *contents, struct reader *reader)
{
    uint64_t whole = tiff_page_count(contents);
    uint64_t last_wanted = reader->options.last_page;
    if (!*contents->damage || (last_wanted > 0 && last_wanted <= whole))
        return true;
    if (whole == 0 || reader->options.is_mask)
        return reader_fail(reader, "%s", contents->damage);
    reader->input->failure->detail = (unsigned)min_u64(whole, UINT32_MAX);
    return fail_because(reader->input->failure, CAUSE_DAMAGED_PAGES, reader->input->name, "%s",
                        contents->damage);
}

static bool arrange_pages(struct tiff_contents *contents, struct reader *reader)
{
    if (contents->kind == STACK_PLAIN && !contents->scanner && !tiff_place_stack(contents, reader))
        return false;
    if (contents->kind == STACK_OME) {
        struct stack_change numbers = {.new_numbers = (const uint64_t *)contents->new_numbers.data,
                                       .directory_count =
                                           contents->new_numbers.size / sizeof(uint64_t)};
        contents->can_describe_part = ome_can_describe_part(&contents->ome, &numbers);
    }
    if (contents->kind != STACK_PLAIN ||
        tifffile_describes(tags_text(&contents->first_tags, TAG_DESCRIPTION))) {
        share_nodata(contents);
        reader->description.plane_channels = tiff_directory_at(contents, 0)->layout.samples;
    }
    join_into_pages(contents);
    return ((!contents->members.failed && !contents->pages.failed) || reader_fail_memory(reader)) &&
           check_damage(contents, reader);
}

static bool read_chain(struct tiff_contents *contents, struct tiff_chain *chain, uint64_t first)
{
    if (!tiff_chain_read(chain, &contents->source, first)) {
        if (chain->count == 0)
            return false;
        tiff_set_damage_aside(contents);
    }
    struct ifd ifd;
    bool is_read = tiff_read_ifd(&contents->source, first, describes_file, &ifd);
    contents->first_tags = ifd.tags;
    return is_read;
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
    struct tiff_chain chain;
    bool is_read = read_chain(contents, &chain, first) && take_lone_overviews(reader, &chain) &&
                   place_chain(contents, reader, &chain) &&
                   read_directories(contents, reader, &chain);
    tiff_chain_free(&chain);
    return is_read && arrange_pages(contents, reader);
}

bool tiff_has_display_lut(const struct tiff_contents *contents, uint64_t page)
{
    return contents->kind == STACK_OME || tiff_page_at(contents, page)->member_count > 1 ||
           imagej_describes(tags_text(&contents->first_tags, TAG_DESCRIPTION));
}

void tiff_contents_free(struct tiff_contents *contents)
{
    xml_free(&contents->xml);
    tags_free(&contents->first_tags);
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
    bool is_read = tiff_read_ifd(&contents->source, directory->offset, tag_is_portable, &ifd);
    *metadata = (struct metadata){.tags = ifd.tags};
    filter(metadata, TAG_XMP, metadata_set_xmp);
    filter(metadata, TAG_PHOTOSHOP, metadata_set_photoshop);
    return is_read;
}
