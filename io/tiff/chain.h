/* A TIFF's chain of directories, and which of them only go with its pages: the levels of a
 * pyramid, and a slide's thumbnail, label and macro image. None of this needs libtiff, so those
 * may be in a compression that it lacks. */
#ifndef IO_TIFF_CHAIN_H
#define IO_TIFF_CHAIN_H

#include "io/meta/ifd.h"
#include "io/meta/stack.h"

struct tiff_link {
    uint64_t offset;
    uint64_t width;
    uint64_t height;
    uint16_t samples;
    uint16_t bits;
    uint16_t sample_format;
    bool is_tiled;
    bool is_overview; /* the file says so */
    bool is_mask;
    bool is_numbered; /* the file says that it is a page of a document */
    bool has_sub_directories;
};

struct tiff_chain {
    struct bytes links;         /* of struct tiff_link */
    struct plane_place *places; /* of each; at first a page of its own */
    size_t count;
    bool is_cut; /* more may have followed */
};

static inline struct tiff_link *tiff_link_at(const struct tiff_chain *chain, size_t number)
{
    return (struct tiff_link *)chain->links.data + number;
}

/* Fails unless the directory is whole. Free its tags whatever the result. */
bool tiff_read_ifd(const struct ifd_source *source, uint64_t offset,
                   bool (*wanted)(uint16_t code, uint16_t type), struct ifd *ifd);

/* After a failure the chain has the directories before it. Free it whatever the result. */
bool tiff_chain_read(struct tiff_chain *chain, const struct ifd_source *source, uint64_t first);
void tiff_chain_free(struct tiff_chain *chain);

/* Marks directories that are a half, a third or a quarter of earlier ones, as tifffile does.
 * Returns whether it has marked any. */
bool tiff_mark_levels(struct tiff_chain *chain);

/* ---- Slide scanners ---- */

enum scanner {
    SCANNER_NONE,
    SCANNER_APERIO,
    SCANNER_ARGOS,
    SCANNER_HAMAMATSU,
    SCANNER_LEICA,
    SCANNER_PHILIPS,
    SCANNER_QPTIFF,
    SCANNER_VENTANA,
};

/* The tags that tiff_scanner_of() needs of the first directory. */
bool tiff_tells_scanner(uint16_t code);

/* `xml` is the first directory's description. */
enum scanner tiff_scanner_of(const struct tiff_chain *chain, const struct tags *first,
                             const struct xml *xml);

/* Places the planes of the slide at its full resolution, and marks all else. False, with nothing
 * marked, if the file does not say which they are. */
bool tiff_place_slide(struct tiff_chain *chain, const struct ifd_source *source,
                      enum scanner scanner, const struct xml *xml);

/* Takes out of a page's description what tells of directories that an output does not have. */
void tiff_rewrite_slide(enum scanner scanner, uint64_t pages, struct tags *tags);

#endif
