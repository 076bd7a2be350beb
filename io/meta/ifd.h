/* Image file directories: tags as a TIFF file or an EXIF block stores them.
 *
 * libtiff cannot copy a tag that it does not know without changing it, nor read or write EXIF
 * apart from a file, so metadata goes through here and only pixels through libtiff. */
#ifndef IO_META_IFD_H
#define IO_META_IFD_H

#include "io/input.h"
#include "tags.h"

struct ifd_format {
    bool is_big_endian;
    bool is_bigtiff;
};

enum {
    IFD_MAX_HEADER = 16
};

static inline unsigned ifd_offset_size(struct ifd_format format)
{
    return format.is_bigtiff ? 8 : 4;
}

static inline unsigned ifd_count_size(struct ifd_format format)
{
    return format.is_bigtiff ? 8 : 2;
}

static inline unsigned ifd_entry_size(struct ifd_format format)
{
    return 4 + 2 * ifd_offset_size(format);
}

/* Either `input`, which is seekable, or `memory`. */
struct ifd_source {
    struct input *input;
    const uint8_t *memory;
    uint64_t size;
    struct ifd_format format;
};

struct ifd {
    struct tags tags;
    uint64_t next;      /* 0 after the last */
    uint64_t next_link; /* where `next` is stored */
    bool is_cut;        /* the values of a well-known tag lie beyond the end */

    /* Of the maker's note, even if that cannot move and so is not among the tags. */
    uint64_t note_offset;
    uint64_t note_size;
};

/* Sets the source's format. False if it does not start as a TIFF file does. */
bool ifd_read_header(struct ifd_source *source, uint64_t *first);

/* Reads the tags that `wanted` accepts, with the EXIF and GPS directories that they point to.
 * False if the directory itself lies beyond the end. Free the tags either way. */
bool ifd_read(const struct ifd_source *source, uint64_t offset,
              bool (*wanted)(uint16_t code, uint16_t type), struct ifd *ifd);

/* Whether a tag says something that stays true of new pixels, and can be moved to another file. */
bool tag_is_portable(uint16_t code, uint16_t type);

void ifd_write_header(struct bytes *out, struct ifd_format format, uint64_t first);

/* Appends a directory with all that it points to; `out` begins at `base` in the file, which is
 * even. With `has_next`, another directory is to follow at once. */
void ifd_write(struct bytes *out, uint64_t base, struct ifd_format format, const struct tags *tags,
               bool has_next);

#endif
