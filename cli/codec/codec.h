/* Image formats, behind one reader and one writer. Both move a page at a time, in blocks from top
 * to bottom. A new format is a decoder, an encoder and a row in codec.c. */
#ifndef CLI_CODEC_H
#define CLI_CODEC_H

#include "batch/share.h"
#include "image.h"
#include "input.h"
#include "meta/metadata.h"
#include "npy_header.h"
#include "output.h"

/* How the input was stored, for an output of the same format to follow. Zero if it was another. */
struct storage {
    struct {
        bool is_array;
        struct npy_layout layout;
    } npy;
    struct {
        uint8_t sampling[4][2];       /* each component's, in x and y */
        uint16_t quantization[2][64]; /* of brightness and of colour */
        bool is_ycck;
    } jpeg;
};

struct read_options {
    bool keeps_indices;    /* a palette is not expanded */
    bool ignores_nodata;   /* the file's */
    bool is_mask;          /* so an array's three axes are more likely a stack than channels */
    const char *layout;    /* of an array's axes, such as "chw"; or NULL */
    struct worker *worker; /* whose spare threads the decoder and the encoder may use; or NULL */
};

struct reader {
    const struct codec *codec;
    struct input *input;
    struct read_options options;
    uint64_t page_count;
    struct bytes pages; /* of struct image; the last also describes all that follow it */
    struct storage storage;
    struct metadata metadata;
    uint64_t working_bytes; /* about what the decoder will allocate once it reads pixels */

    uint64_t page;      /* being read */
    uint64_t rows_read; /* of that page */
    bool is_rereading;  /* so the metadata is already there */
    void *state;
};

struct write_options {
    unsigned quality;        /* 1 to 100; 0 is the default */
    const char *compression; /* NULL is the default */
    bool strips_metadata;
    sparsehist_type type;         /* 0 if each page has its input's */
    const char *changed_channels; /* a list; NULL for all */
    uint64_t page_count;
};

struct writer {
    const struct codec *codec;
    struct write_options options;
    struct reader *origin;
    struct failure *failure;

    struct output *output;
    struct image image; /* of the page being written */
    uint64_t origin_page;
    const struct metadata *metadata;
    uint64_t pages_written;
    uint64_t rows_written; /* of this page */
    void *state;
};

/* `state` starts as `state_size` zero bytes. `close` follows any failure. Those marked may be NULL.
 */
struct decoder {
    size_t state_size;
    bool has_late_metadata; /* so it is whole only once the pixels were read */
    bool (*probe)(const uint8_t *head, size_t size);
    bool (*open)(struct reader *reader);       /* adds the pages, and allocates nothing large */
    bool (*start_page)(struct reader *reader); /* NULL: one page, opened anew to be read again */
    bool (*read)(struct reader *reader, struct block block);
    bool (*load_metadata)(struct reader *reader, uint64_t page); /* NULL: gathered while reading */
    void (*close)(struct reader *reader);                        /* may be NULL */
};

struct encoder {
    size_t state_size;
    bool (*accepts)(const struct writer *writer, const struct image *image);
    bool (*start_page)(struct writer *writer);
    bool (*write)(struct writer *writer, struct block block);
    bool (*finish)(struct writer *writer); /* may be NULL */
    void (*close)(struct writer *writer);  /* may be NULL */
};

struct codec {
    const char *title;
    const char *names[2]; /* for --format, and as extensions */
    const struct decoder *decoder;
    const struct encoder *encoder;
};

#define NOT_AN_IMAGE "not a PNG, JPEG, TIFF, PNM, PFM or NPY file"
#define CODEC_NAMES "png, jpeg, tiff, pnm, pam, pfm or npy"

extern const struct decoder png_decoder, jpeg_decoder, tiff_decoder, pnm_decoder, pfm_decoder,
    npy_decoder;
extern const struct encoder png_encoder, jpeg_encoder, tiff_encoder, pnm_encoder, pfm_encoder,
    npy_encoder;

/* NULL if no format has that name, in any letter case. */
const struct codec *codec_named(const char *name);

/* By content; NULL if it is none of them. */
const struct codec *codec_of(const struct input *input);

/* ---- Reading ---- */

/* Call reader_close() whatever the result. */
bool reader_open(struct reader *reader, struct input *input, struct read_options options);
void reader_close(struct reader *reader);

const struct image *reader_page(const struct reader *reader, uint64_t page);

/* Going back, or reading a page again, needs a seekable input. */
bool reader_start_page(struct reader *reader, uint64_t page);

/* Reading a page's last row also checks that it ends as it should. */
bool reader_read(struct reader *reader, struct block block);

/* Fills `reader->metadata`, for a page that has been read to its end. */
bool reader_load_metadata(struct reader *reader, uint64_t page);

/* For decoders. */
bool reader_add_page(struct reader *reader, const struct image *image);
bool reader_fail(const struct reader *reader, const char *format, ...) PRINTF_LIKE(2);
bool reader_fail_memory(const struct reader *reader);

/* ---- Writing ---- */

/* Call writer_close() whatever the result. Set `output` before the first page. */
bool writer_open(struct writer *writer, const struct codec *codec, struct reader *origin,
                 struct write_options options);
void writer_close(struct writer *writer);

/* What the format makes of a page: it may need another polarity, or straight alpha. */
struct image writer_adapt(const struct writer *writer, const struct image *image);

/* These take an adapted image. The second is called once the origin's page has been read. */
bool writer_accepts(struct writer *writer, const struct image *image, uint64_t origin_page);
bool writer_start_page(struct writer *writer, const struct image *image, uint64_t origin_page);

/* Spoils the block. */
bool writer_write(struct writer *writer, struct block block);
bool writer_finish(struct writer *writer);

/* For encoders. A refusal blames the input, and reads "PNG cannot hold " and then `format`. */
bool writer_refuse(const struct writer *writer, const char *format, ...) PRINTF_LIKE(2);
bool writer_expect_size(const struct writer *writer, const struct image *image, uint64_t max_side);
bool writer_expect_one_page(const struct writer *writer);
bool writer_fail_memory(const struct writer *writer);
void writer_warn_of_loss(const struct writer *writer, const char *what);

#endif
