/* TIFF tags in memory. EXIF is made of the same, and they carry metadata between all formats. */
#ifndef IO_META_TAGS_H
#define IO_META_TAGS_H

#include "io/util/bytes.h"

/* Those that are needed without libtiff, or that it does not name. */
enum {
    TAG_DOCUMENT_NAME = 269,
    TAG_DESCRIPTION = 270,
    TAG_MAKE = 271,
    TAG_MODEL = 272,
    TAG_STRIP_OFFSETS = 273,
    TAG_ORIENTATION = 274,
    TAG_STRIP_SIZES = 279,
    TAG_X_RESOLUTION = 282,
    TAG_Y_RESOLUTION = 283,
    TAG_RESOLUTION_UNIT = 296,
    TAG_PAGE_NUMBER = 297,
    TAG_SOFTWARE = 305,
    TAG_DATE_TIME = 306,
    TAG_ARTIST = 315,
    TAG_COLOR_MAP = 320,
    TAG_INK_SET = 332,
    TAG_INK_COUNT = 334,
    TAG_MIN_SAMPLE = 340,
    TAG_MAX_SAMPLE = 341,
    TAG_THUMBNAIL_OFFSET = 513,
    TAG_THUMBNAIL_SIZE = 514,
    TAG_YCBCR_COEFFICIENTS = 529,
    TAG_REFERENCE_BLACK_WHITE = 532,
    TAG_XMP = 700,
    TAG_COPYRIGHT = 33432,
    TAG_PIXEL_SCALE = 33550,
    TAG_METAMORPH_PLANES = 33629,
    TAG_IPTC = 33723,
    TAG_TIE_POINTS = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_PHOTOSHOP = 34377,
    TAG_EXIF_IFD = 34665,
    TAG_ICC_PROFILE = 34675,
    TAG_GEO_KEYS = 34735,
    TAG_GEO_TEXT = 34737,
    TAG_GPS_IFD = 34853,
    TAG_SAMPLE_TO_NITS = 37439,
    TAG_MAKER_NOTE = 37500,
    TAG_WINDOWS_TITLE = 40091, /* then the comment, author and keywords */
    TAG_WINDOWS_SUBJECT = 40095,
    TAG_INTEROPERABILITY_IFD = 40965,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NODATA = 42113,
    TAG_IMAGEJ_SIZES = 50838,
    TAG_IMAGEJ_METADATA = 50839,
    TAG_RPC = 50844,
};

enum tag_type {
    TYPE_BYTE = 1,
    TYPE_ASCII,
    TYPE_SHORT,
    TYPE_LONG,
    TYPE_RATIONAL,
    TYPE_SBYTE,
    TYPE_UNDEFINED,
    TYPE_SSHORT,
    TYPE_SLONG,
    TYPE_SRATIONAL,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_IFD,
    TYPE_LONG8 = 16,
    TYPE_SLONG8,
    TYPE_IFD8,
    TYPE_UTF8 = 129, /* EXIF 3's. It is read as TYPE_ASCII, as TIFF's readers know no other text. */
};

enum resolution_unit {
    UNIT_NONE = 1,
    UNIT_INCH,
    UNIT_CENTIMETER,
};

#define ORIENTATION_UPRIGHT 1
#define MAX_ORIENTATION 8

struct tag {
    uint16_t code;
    uint16_t type;
    struct bytes values; /* in the machine's byte order */
    struct tags *child;  /* in place of values, if the tag points to a directory */

    /* Of a maker's note whose offsets count from the TIFF header: where it was, or 0. */
    uint64_t origin;
    bool was_big_endian;
};

/* Zero is empty. Tags ascend by code. `failed` says that memory ran short and some are missing. */
struct tags {
    struct tag *items;
    size_t count;
    bool failed;
};

/* The bytes in one value; 0 if there is no such type. */
unsigned tag_type_size(uint16_t type);

/* Changes the byte order of values. A fraction is two numbers. */
void tag_swap(uint16_t type, uint8_t *values, size_t size);

/* NULL if absent. Valid until the tags change. */
struct tag *tags_find(const struct tags *tags, uint16_t code);

/* The first value of a tag of unsigned integers, or `otherwise`. */
uint64_t tags_number(const struct tags *tags, uint16_t code, uint64_t otherwise);

/* Up to the first NUL; "" if absent. */
const char *tags_text(const struct tags *tags, uint16_t code);

/* Replaces the tag by one without values, and returns it, or NULL. */
struct tag *tags_start(struct tags *tags, uint16_t code, uint16_t type);

void tags_set(struct tags *tags, uint16_t code, uint16_t type, const void *values, size_t size);
void tags_set_text(struct tags *tags, uint16_t code, const char *text);

/* Takes `values` over. Text gains its NUL. If they are empty, the tag is removed. */
void tags_adopt(struct tags *tags, uint16_t code, uint16_t type, struct bytes *values);

/* Adds a value to a tag of unsigned integers, which it starts if need be. */
void tags_append(struct tags *tags, uint16_t code, uint16_t type, uint64_t number);

/* Copies those that `wanted` accepts; NULL accepts all. */
void tags_copy(struct tags *to, const struct tags *from, bool (*wanted)(uint16_t code));

void tags_remove(struct tags *tags, uint16_t code);
void tags_free(struct tags *tags);

#endif
