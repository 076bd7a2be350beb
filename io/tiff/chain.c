#include "chain.h"

#include <stdlib.h>
#include <tiff.h>

bool tiff_read_ifd(const struct ifd_source *source, uint64_t offset,
                   bool (*wanted)(uint16_t, uint16_t), struct ifd *ifd)
{
    struct input *input = source->input;
    bool is_whole = ifd_read(source, offset, wanted, ifd) && !ifd->is_cut;
    if (ifd->tags.failed)
        return fail_memory(input->failure, input->name);
    return is_whole || input_fail_truncated(input);
}

static bool tells_role(uint16_t code, uint16_t type)
{
    (void)type;
    return (code >= TIFFTAG_SUBFILETYPE && code <= TIFFTAG_PHOTOMETRIC) ||
           code == TIFFTAG_SAMPLESPERPIXEL || code == TIFFTAG_PAGENUMBER ||
           code == TIFFTAG_TILEWIDTH || code == TIFFTAG_SUBIFD || code == TIFFTAG_SAMPLEFORMAT;
}

static struct tiff_link link_of(uint64_t offset, const struct tags *tags)
{
    uint64_t kind = tags_number(tags, TIFFTAG_SUBFILETYPE, 0);
    uint64_t old_kind = tags_number(tags, TIFFTAG_OSUBFILETYPE, 0);
    return (struct tiff_link){
        .offset = offset,
        .width = tags_number(tags, TIFFTAG_IMAGEWIDTH, 0),
        .height = tags_number(tags, TIFFTAG_IMAGELENGTH, 0),
        .samples = (uint16_t)tags_number(tags, TIFFTAG_SAMPLESPERPIXEL, 1),
        .bits = (uint16_t)tags_number(tags, TIFFTAG_BITSPERSAMPLE, 1),
        .sample_format = (uint16_t)tags_number(tags, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
        .is_tiled = tags_find(tags, TIFFTAG_TILEWIDTH),
        .is_overview = kind & FILETYPE_REDUCEDIMAGE || old_kind == OFILETYPE_REDUCEDIMAGE,
        .is_mask =
            kind & FILETYPE_MASK || tags_number(tags, TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_MASK,
        .is_numbered = kind & FILETYPE_PAGE || old_kind == OFILETYPE_PAGE ||
                       tags_find(tags, TIFFTAG_PAGENUMBER),
        .has_sub_directories = tags_find(tags, TIFFTAG_SUBIFD),
    };
}

/* Keeps each directory once. The loop has so many. */
static bool fail_loop(struct tiff_chain *chain, struct input *input, size_t length)
{
    size_t start = 0;
    while (start + length < chain->count &&
           tiff_link_at(chain, start)->offset != tiff_link_at(chain, start + length)->offset)
        start++;
    chain->count = start + length;
    return fail(input->failure, input->name, "corrupt TIFF: its directories form a loop");
}

static bool follow_links(struct tiff_chain *chain, const struct ifd_source *source, uint64_t offset)
{
    struct input *input = source->input;
    /* A chain that loops comes back to the checkpoint, which moves ever more rarely. */
    for (size_t checkpoint = 0; offset != 0; chain->count++) {
        if (chain->count > 0 && offset == tiff_link_at(chain, checkpoint)->offset)
            return fail_loop(chain, input, chain->count - checkpoint);
        checkpoint = (chain->count & (chain->count - 1)) == 0 ? chain->count : checkpoint;
        struct ifd ifd;
        bool is_read = tiff_read_ifd(source, offset, tells_role, &ifd);
        struct tiff_link link = link_of(offset, &ifd.tags);
        tags_free(&ifd.tags);
        if (!is_read)
            return false;
        link.is_mask &= chain->count > 0;
        bytes_add(&chain->links, &link, sizeof link);
        if (chain->links.failed)
            return fail_memory(input->failure, input->name);
        offset = ifd.next;
    }
    return true;
}

bool tiff_chain_read(struct tiff_chain *chain, const struct ifd_source *source, uint64_t first)
{
    *chain = (struct tiff_chain){0};
    chain->is_cut = !follow_links(chain, source, first);
    chain->places = calloc(chain->count + 1, sizeof *chain->places);
    if (!chain->places) {
        chain->count = 0;
        return fail_memory(source->input->failure, source->input->name);
    }
    for (size_t i = 0; i < chain->count; i++)
        chain->places[i] = (struct plane_place){.series = SERIES_UNNAMED, .position = i};
    return !chain->is_cut;
}

void tiff_chain_free(struct tiff_chain *chain)
{
    bytes_free(&chain->links);
    free(chain->places);
}

/* ---- Pyramids whose levels are not marked as overviews ---- */

enum {
    MAX_SHAPES = 64, /* a file with more is no pyramid */
    MAX_FACTOR = 4
};

/* The directories of one size and type. */
struct shape {
    const struct tiff_link *first;
    size_t count;
    bool is_level;
};

static bool have_one_type(const struct tiff_link *a, const struct tiff_link *b)
{
    return a->samples == b->samples && a->bits == b->bits && a->sample_format == b->sample_format;
}

static size_t find_shape(const struct shape *shapes, size_t count, const struct tiff_link *link)
{
    size_t i = 0;
    while (i < count &&
           !(have_one_type(shapes[i].first, link) && shapes[i].first->width == link->width &&
             shapes[i].first->height == link->height))
        i++;
    return i;
}

static bool is_divided(uint64_t side, unsigned factor, uint64_t result)
{
    return side >= factor && (result == side / factor || result == divide_up(side, factor));
}

static bool is_next_level(const struct shape *above, const struct shape *shape, unsigned factor)
{
    return shape->count == above->count && have_one_type(above->first, shape->first) &&
           is_divided(above->first->width, factor, shape->first->width) &&
           is_divided(above->first->height, factor, shape->first->height);
}

/* One factor holds for all levels of a pyramid. */
static void find_levels(struct shape *shapes, size_t count)
{
    const struct shape *above = shapes;
    unsigned lowest = 2;
    unsigned highest = MAX_FACTOR;
    for (struct shape *shape = shapes + 1; shape < shapes + count; shape++) {
        for (unsigned factor = lowest; factor <= highest && !shape->is_level; factor++) {
            if (is_next_level(above, shape, factor)) {
                shape->is_level = true;
                above = shape;
                lowest = highest = factor;
            }
        }
    }
}

bool tiff_mark_levels(struct tiff_chain *chain)
{
    struct shape shapes[MAX_SHAPES] = {0};
    size_t count = 0;
    for (size_t i = 0; i < chain->count; i++) {
        const struct tiff_link *link = tiff_link_at(chain, i);
        if (link->is_mask)
            continue;
        size_t found = find_shape(shapes, count, link);
        if (found == MAX_SHAPES)
            return false;
        if (found == count)
            shapes[count++].first = link;
        shapes[found].count++;
    }
    for (size_t i = 0; i < count; i++) {
        if (!shapes[i].is_level && !shapes[i].first->is_overview)
            find_levels(shapes + i, count - i);
    }
    bool has_marked = false;
    for (size_t i = 0; i < chain->count; i++) {
        struct tiff_link *link = tiff_link_at(chain, i);
        if (link->is_mask || link->is_overview || !shapes[find_shape(shapes, count, link)].is_level)
            continue;
        /* One that is called a page and looks like a level is kept, but not trusted. */
        chain->places[i].is_extra = !link->is_numbered;
        has_marked |= !link->is_numbered;
        link->is_numbered = false;
    }
    return has_marked;
}
