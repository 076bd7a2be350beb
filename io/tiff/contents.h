/* Which directories of a TIFF file are pages, channels of a page, or masks. */
#ifndef IO_TIFF_CONTENTS_H
#define IO_TIFF_CONTENTS_H

#include "directory.h"
#include "io/meta/ifd.h"

enum stack_kind {
    STACK_PLAIN,
    STACK_IMAGEJ,
    STACK_OME,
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
    bool can_describe_part;   /* STACK_OME: see ome_can_describe_part() */
    struct tags stack_tags;   /* of the first directory: the description, and ImageJ's block */
    struct bytes directories; /* of struct tiff_directory, without overviews and masks */
    struct bytes new_numbers; /* of uint64_t: for each of the chain, its place without overviews */
    struct bytes masks;       /* of the same */
    struct bytes members;     /* of size_t: places among `directories` */
    struct bytes pages;       /* of struct tiff_page */
};

/* Free the contents whatever the result. */
bool tiff_contents_read(struct tiff_contents *contents, struct reader *reader);
void tiff_contents_free(struct tiff_contents *contents);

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
    return (const struct tiff_directory *)contents->directories.data +
           tiff_member_place(contents, page, member);
}

/* The metadata of one directory. Free it whatever the result. */
bool tiff_read_metadata(const struct tiff_contents *contents,
                        const struct tiff_directory *directory, struct metadata *metadata);

#endif
