/* Which directories of a TIFF file are pages, channels of a page, or masks. */
#ifndef IO_TIFF_CONTENTS_H
#define IO_TIFF_CONTENTS_H

#include "chain.h"
#include "directory.h"

enum {
    TAG_FLUOVIEW_HEADER = 34361
};

enum stack_kind {
    STACK_PLAIN,
    STACK_IMAGEJ,
    STACK_OME,
    STACK_ARRAYS,       /* tifffile's, with an axis of channels */
    STACK_TAGGED,       /* the tags of each directory tell of the channels */
    STACK_MISDESCRIBED, /* what the description says of the directories will not hold for a copy */
};

struct tiff_page {
    size_t first_member;
    size_t member_count; /* its directories, in the order of their channels */
    uint64_t channel_set;
};

/* The `storage` of a TIFF's description. */
struct tiff_contents {
    struct ifd_source source;
    enum stack_kind kind;
    enum scanner scanner;
    struct tags first_tags; /* those of the first directory that describe the whole file */
    struct xml xml;         /* its description, if that is XML */
    struct ome ome;
    bool can_describe_part; /* STACK_OME: see ome_can_describe_part() */
    const char *doubt;      /* why it is unclear which directories go together; usually NULL */
    char damage[256];       /* why the file cannot be read beyond these pages; usually empty */

    struct bytes new_numbers; /* of uint64_t: for each of the chain, its place without extras */
    struct bytes directories; /* of struct tiff_directory, without extras and masks */
    struct bytes masks;       /* of the same */
    struct bytes members;     /* of size_t: places among `directories` */
    struct bytes pages;       /* of struct tiff_page */
};

/* Free the contents whatever the result. */
bool tiff_contents_read(struct tiff_contents *contents, struct reader *reader);
void tiff_contents_free(struct tiff_contents *contents);

/* Moves the input's failure to `damage`, as the pages before it may be all that is wanted. */
void tiff_set_damage_aside(struct tiff_contents *contents);

/* Places `directories` by a description that counts planes, if there is one, and sets `kind`. */
bool tiff_place_stack(struct tiff_contents *contents, struct reader *reader);

/* Whether all of `directories` have one size and type. */
bool tiff_has_one_shape(const struct tiff_contents *contents);

static inline size_t tiff_directory_count(const struct tiff_contents *contents)
{
    return contents->directories.size / sizeof(struct tiff_directory);
}

static inline struct tiff_directory *tiff_directory_at(const struct tiff_contents *contents,
                                                       size_t place)
{
    return (struct tiff_directory *)contents->directories.data + place;
}

static inline uint64_t tiff_page_count(const struct tiff_contents *contents)
{
    return contents->pages.size / sizeof(struct tiff_page);
}

static inline const struct tiff_page *tiff_page_at(const struct tiff_contents *contents,
                                                   uint64_t page)
{
    return (const struct tiff_page *)contents->pages.data + page;
}

static inline size_t tiff_member_place(const struct tiff_contents *contents, uint64_t page,
                                       size_t member)
{
    return ((const size_t *)
                contents->members.data)[tiff_page_at(contents, page)->first_member + member];
}

static inline const struct tiff_directory *tiff_member(const struct tiff_contents *contents,
                                                       uint64_t page, size_t member)
{
    return tiff_directory_at(contents, tiff_member_place(contents, page, member));
}

/* In ImageJ and OME files, and in the channels of a stack, a colour map only says how to display
 * intensities. */
bool tiff_has_display_lut(const struct tiff_contents *contents, uint64_t page);

/* The metadata of one directory. Free it whatever the result. */
bool tiff_read_metadata(const struct tiff_contents *contents,
                        const struct tiff_directory *directory, struct metadata *metadata);

#endif
