/* Image formats, behind one reader and one writer. Both move strips from top to bottom (image.h).
 * A new format is a decoder, an encoder and a row in codec.c. */
#ifndef CLI_CODEC_H
#define CLI_CODEC_H

#include "image.h"
#include "input.h"
#include "output.h"

struct reader {
    const struct codec *codec;
    struct input *input;
    struct image image;
    uint64_t row_multiple;  /* each strip but the last must have a multiple of this many rows */
    uint64_t working_bytes; /* about what the decoder will allocate once it reads pixels */
    uint64_t rows_read;
    void *state;
};

struct write_options {
    unsigned quality; /* 1 to 100; 0 is the default */
};

struct writer {
    const struct codec *codec;
    struct output *output;
    struct image image;
    struct write_options options;
    void *state;
};

/* `state` starts as `state_size` zero bytes. `close` follows any failure, and may be NULL. */
struct decoder {
    size_t state_size;
    bool (*recognizes)(const uint8_t *head, size_t size);
    bool (*open)(struct reader *reader); /* reads the header and allocates nothing large */
    bool (*read)(struct reader *reader, uint8_t *strip, uint64_t rows);
    void (*close)(struct reader *reader);
};

struct encoder {
    size_t state_size;
    bool (*accepts)(const struct image *image, const char *file, struct failure *failure);
    bool (*open)(struct writer *writer);
    bool (*write)(struct writer *writer, const uint8_t *strip, uint64_t rows);
    bool (*finish)(struct writer *writer); /* may be NULL */
    void (*close)(struct writer *writer);
};

struct codec {
    const char *title;
    const char *names[2]; /* for --format, and as extensions */
    bool has_quality;
    const struct decoder *decoder;
    const struct encoder *encoder;
};

extern const struct decoder png_decoder, jpeg_decoder, npy_decoder;
extern const struct encoder png_encoder, jpeg_encoder, npy_encoder;

/* NULL if no format has that name, in any letter case. */
const struct codec *codec_named(const char *name);

/* Tells the format by content. Call reader_close() whatever the result. */
bool reader_open(struct reader *reader, struct input *input);

/* Reading the last row also checks that the file ends as it should. */
bool reader_read(struct reader *reader, void *strip, uint64_t rows);
void reader_close(struct reader *reader);

/* Call writer_close() whatever the result. `image` has passed the encoder's `accepts`. */
bool writer_open(struct writer *writer, const struct codec *codec, struct output *output,
                 const struct image *image, struct write_options options);
bool writer_write(struct writer *writer, const void *strip, uint64_t rows);
bool writer_finish(struct writer *writer);
void writer_close(struct writer *writer);

/* For encoders: fails unless `image` is one page of 1 to `longest_side` pixels each way. */
bool expect_one_picture(const struct image *image, const char *title, uint64_t longest_side,
                        const char *file, struct failure *failure);

#define IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

#endif
