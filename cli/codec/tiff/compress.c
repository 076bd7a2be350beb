#include "compress.h"

#include <strings.h>
#include <tiffio.h>

enum {
    DEFAULT_QUALITY = 95,
    /* Higher levels take several times as long for a few percent. */
    DEFLATE_LEVEL = 3,
    ZSTD_LEVEL = 3
};

static const struct compression {
    const char *name;
    uint16_t code;
    bool is_followed; /* it is always lossless, and holds any samples */
    bool has_predictor;
} compressions[] = {
    {"none", COMPRESSION_NONE, true, false},  {"deflate", COMPRESSION_ADOBE_DEFLATE, true, true},
    {"lzw", COMPRESSION_LZW, true, true},     {"zstd", COMPRESSION_ZSTD, true, true},
    {"lzma", COMPRESSION_LZMA, true, true},   {"packbits", COMPRESSION_PACKBITS, true, false},
    {"lerc", COMPRESSION_LERC, false, false}, {"webp", COMPRESSION_WEBP, false, false},
    {"jpeg", COMPRESSION_JPEG, false, false}, {0},
};

/* The last, nameless one if there is none. */
static const struct compression *find(uint16_t code)
{
    const struct compression *compression = compressions;
    while (compression->name && compression->code != code)
        compression++;
    return compression;
}

uint16_t tiff_compression_named(const char *name)
{
    const struct compression *compression = compressions;
    while (compression->name && strcasecmp(compression->name, name) != 0)
        compression++;
    return compression->code;
}

uint16_t tiff_compression_after(uint16_t compression)
{
    return find(compression)->is_followed ? compression : COMPRESSION_ADOBE_DEFLATE;
}

bool tiff_compression_has_predictor(uint16_t compression)
{
    return find(compression)->has_predictor;
}

/* NULL if it can hold the samples. */
static const char *what_it_takes(const struct tiff_layout *layout)
{
    sparsehist_type type = tiff_sample_type(layout);
    unsigned samples = tiff_chunk_samples(layout);
    uint32_t longest_side = (uint32_t)greatest(layout->chunk_width, layout->chunk_height);
    switch (layout->compression) {
    case COMPRESSION_JPEG:
        return type == SPARSEHIST_U8 && (samples == 1 || samples == 3) && longest_side <= 65500
                   ? NULL
                   : "u8 gray or RGB, up to 65500 pixels wide";
    case COMPRESSION_WEBP: /* which would change the colours under transparent pixels */
        return type == SPARSEHIST_U8 && samples == 3 && longest_side <= 16383
                   ? NULL
                   : "u8 RGB without alpha, up to 16383 pixels wide";
    case COMPRESSION_LERC: /* which can mark only whole pixels as NaN */
        return (type_is_float(type) ? layout->bits > 16 && samples == 1 : layout->bits <= 32)
                   ? NULL
                   : "integers of up to 32 bits, or one channel of f32 or f64";
    default:
        return NULL;
    }
}

bool tiff_compression_accepts(const struct writer *writer, const struct tiff_layout *layout)
{
    const char *name = find(layout->compression)->name;
    if (!TIFFIsCODECConfigured(layout->compression))
        return reader_fail(writer->origin, "this libtiff has no %s; use another --compression",
                           name);
    return !what_it_takes(layout) || reader_fail(writer->origin, "--compression %s takes only %s",
                                                 name, what_it_takes(layout));
}

void tiff_describe_compression(const struct tiff_layout *layout, struct tags *tags)
{
    tags_append(tags, TIFFTAG_COMPRESSION, TIFF_SHORT, layout->compression);
    if (layout->predictor != PREDICTOR_NONE)
        tags_append(tags, TIFFTAG_PREDICTOR, TIFF_SHORT, layout->predictor);
    if (layout->compression == COMPRESSION_LERC) {
        const uint32_t parameters[] = {LERC_VERSION_2_4, LERC_ADD_COMPRESSION_NONE};
        tags_set(tags, TIFFTAG_LERC_PARAMETERS, TIFF_LONG, parameters, sizeof parameters);
    }
    if (layout->photometric == PHOTOMETRIC_YCBCR) {
        const uint16_t no_subsampling[] = {1, 1};
        tags_set(tags, TIFFTAG_YCBCRSUBSAMPLING, TIFF_SHORT, no_subsampling, sizeof no_subsampling);
    }
    if (layout->photometric == PHOTOMETRIC_YCBCR && layout->compression == COMPRESSION_JPEG) {
        const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
        tags_set(tags, TIFFTAG_REFERENCEBLACKWHITE, TIFF_RATIONAL, full_range, sizeof full_range);
    }
}

/* libtiff writes a file of one strip into this, and only the strip is kept. */
struct sink {
    struct bytes *stored; /* NULL while it writes anything else */
    uint64_t position;
    const struct writer *writer;
};

static tmsize_t take_bytes(thandle_t user, void *bytes, tmsize_t size)
{
    struct sink *sink = user;
    if (sink->stored)
        bytes_add(sink->stored, bytes, (size_t)size);
    sink->position += (uint64_t)size;
    return size;
}

static tmsize_t give_nothing(thandle_t user, void *bytes, tmsize_t size)
{
    (void)user, (void)bytes, (void)size;
    return 0;
}

static toff_t tell(thandle_t user)
{
    const struct sink *sink = user;
    return sink->position;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    struct sink *sink = user;
    return sink->position = whence == SEEK_SET ? offset : sink->position + offset;
}

static int close_nothing(thandle_t user)
{
    (void)user;
    return 0;
}

__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    const struct sink *sink = user;
    char message[256];
    vsnprintf(message, sizeof message, format, arguments);
    if (sink && sink->stored)
        fail(sink->writer->failure, sink->writer->output->name, "cannot write TIFF: %s", message);
    return 1;
}

static void configure(TIFF *tiff, const struct tiff_layout *layout, uint32_t rows, unsigned quality)
{
    bool is_ycbcr =
        layout->photometric == PHOTOMETRIC_YCBCR && layout->compression == COMPRESSION_JPEG;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, layout->chunk_width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, rows);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, rows);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, tiff_chunk_samples(layout));
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, layout->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, layout->sample_format);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, is_ycbcr ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, layout->compression);
    if (layout->predictor != PREDICTOR_NONE)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, layout->predictor);
    if (layout->compression == COMPRESSION_ADOBE_DEFLATE)
        TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, DEFLATE_LEVEL);
    if (layout->compression == COMPRESSION_ZSTD)
        TIFFSetField(tiff, TIFFTAG_ZSTD_LEVEL, ZSTD_LEVEL);
    if (layout->compression == COMPRESSION_WEBP)
        TIFFSetField(tiff, TIFFTAG_WEBP_LOSSLESS, 1);
    if (layout->compression == COMPRESSION_JPEG) {
        TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, quality ? quality : DEFAULT_QUALITY);
        TIFFSetField(tiff, TIFFTAG_JPEGTABLESMODE, 0); /* each chunk holds its own */
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
}

bool tiff_compress(const struct writer *writer, const struct tiff_layout *layout,
                   bool is_big_endian, uint8_t *chunk, uint32_t rows, struct bytes *stored)
{
    struct sink sink = {.writer = writer};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return writer_fail_memory(writer);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, &sink);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_error, NULL);
    /* The float predictor's result has no byte order, and libtiff 4.5 gets it wrong if it swaps. */
    const char *mode = layout->predictor == PREDICTOR_FLOATINGPOINT ? "w"
                       : is_big_endian                              ? "wb"
                                                                    : "wl";
    TIFF *tiff = TIFFClientOpenExt("", mode, &sink, give_nothing, take_bytes, seek, close_nothing,
                                   tell, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff)
        return writer_fail_memory(writer);
    configure(tiff, layout, rows, writer->options.quality);
    stored->size = 0;
    sink.stored = stored;
    bool is_done =
        TIFFWriteEncodedStrip(tiff, 0, chunk, (tmsize_t)(rows * tiff_chunk_row_bytes(layout))) > 0;
    sink.stored = NULL;
    TIFFClose(tiff);
    return (is_done && !stored->failed) || writer_fail_memory(writer);
}
