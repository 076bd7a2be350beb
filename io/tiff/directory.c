#include "directory.h"

#include <string.h>

static tmsize_t read_bytes(thandle_t user, void *bytes, tmsize_t wanted)
{
    struct tiff_handle *handle = user;
    uint64_t offset = saturating_sum(handle->position, handle->shift);
    uint64_t left = offset < handle->input->size ? handle->input->size - offset : 0;
    size_t size = min_u64((uint64_t)wanted, left);
    handle->hit_end |= size < (size_t)wanted;
    bool is_there = (uintptr_t)bytes - (uintptr_t)handle->strip < handle->strip_size;
    if (size > 0 && !is_there && !input_read_at(handle->input, offset, bytes, size))
        return 0; /* after -1, libtiff would clear its buffer from one byte before the start */
    handle->position += size;
    return (tmsize_t)size;
}

static tmsize_t refuse_write(thandle_t user, void *bytes, tmsize_t size)
{
    (void)user, (void)bytes, (void)size;
    return -1;
}

static toff_t file_size(thandle_t user)
{
    const struct tiff_handle *handle = user;
    return handle->input->size;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    struct tiff_handle *handle = user;
    uint64_t origin = whence == SEEK_CUR   ? handle->position
                      : whence == SEEK_END ? file_size(user)
                                           : 0;
    return handle->position = origin + offset;
}

static int leave_open(thandle_t user)
{
    (void)user;
    return 0;
}

__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    struct tiff_handle *handle = user;
    if (!*handle->message)
        vsnprintf(handle->message, sizeof handle->message, format, arguments);
    return 1;
}

/* After these, the decoders for JPEG, fax and PackBits go on with pixels that they make up. */
static bool tells_of_damage(const char *warning)
{
    static const char *const signs[] = {"remature", "Corrupt JPEG", "Improper JPEG",
                                        "length mismatch", "lack of data"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (strstr(warning, signs[i]))
            return !strstr(warning, "extraneous");
    }
    return false;
}

__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    struct tiff_handle *handle = user;
    char warning[sizeof handle->message];
    vsnprintf(warning, sizeof warning, format, arguments);
    if (handle->is_decoding && !*handle->message && tells_of_damage(warning))
        memcpy(handle->message, warning, sizeof warning);
    return 1;
}

bool tiff_handle_check(struct tiff_handle *handle, bool succeeded)
{
    struct input *input = handle->input;
    if (succeeded && !(handle->is_decoding && *handle->message))
        return true;
    if (handle->hit_end)
        return input_fail_truncated(input);
    const char *reason = handle->message + strspn(handle->message, ": ");
    return fail(input->failure, input->name, "cannot read this TIFF: %s",
                *reason ? reason : "its pixels do not decode");
}

bool tiff_handle_open(struct tiff_handle *handle, uint64_t directory_offset)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return fail_memory(handle->input->failure, handle->input->name);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    /* h: go straight to the directory. C: cut one long uncompressed strip into short ones.
     * m: map nothing. */
    handle->tiff = TIFFClientOpenExt("", "rhCm", handle, read_bytes, refuse_write, seek, leave_open,
                                     file_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff_handle_check(handle,
                           handle->tiff && TIFFSetSubDirectory(handle->tiff, directory_offset)))
        return false;
    /* What it said of tags that it then did without is no reason to stop. */
    *handle->message = '\0';
    handle->hit_end = false;
    return true;
}

bool tiff_handle_reverses_bits(const struct tiff_handle *handle)
{
    uint16_t order;
    return TIFFGetField(handle->tiff, TIFFTAG_FILLORDER, &order) && order == FILLORDER_LSB2MSB;
}

void tiff_handle_close(struct tiff_handle *handle)
{
    if (handle->tiff)
        TIFFClose(handle->tiff);
    handle->tiff = NULL;
}

/* The tag's value, or TIFF's default, or else `otherwise`. */
static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t otherwise)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static struct tiff_layout read_layout(TIFF *tiff)
{
    struct tiff_layout layout = {
        .is_tiled = TIFFIsTiled(tiff),
        .samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
        .bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1),
        .sample_format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
        .compression = short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
    };
    layout.photometric = short_field(tiff, TIFFTAG_PHOTOMETRIC,
                                     layout.bits == 1      ? PHOTOMETRIC_MINISWHITE
                                     : layout.samples == 3 ? PHOTOMETRIC_RGB
                                                           : PHOTOMETRIC_MINISBLACK);
    layout.is_planar =
        layout.samples > 1 && short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    /* Under a compression that has no predictor, the tag is unknown and is read another way. */
    const TIFFField *predictor = TIFFFindField(tiff, TIFFTAG_PREDICTOR, TIFF_ANY);
    layout.predictor = predictor && !TIFFFieldPassCount(predictor)
                           ? short_field(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE)
                           : PREDICTOR_NONE;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &layout.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &layout.height);
    if (layout.is_tiled) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &layout.chunk_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &layout.chunk_height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &layout.chunk_height);
        layout.chunk_width = layout.width;
        layout.chunk_height = (uint32_t)min_u64(layout.chunk_height, layout.height);
    }
    return layout;
}

sparsehist_type tiff_sample_type(const struct tiff_layout *layout)
{
    unsigned bits = layout->bits;
    if (layout->sample_format == SAMPLEFORMAT_IEEEFP)
        return bits == 16 ? SPARSEHIST_F16 : bits == 64 ? SPARSEHIST_F64 : SPARSEHIST_F32;
    bool is_signed = layout->sample_format == SAMPLEFORMAT_INT;
    if (bits <= 16)
        return bits <= 8 ? (is_signed ? SPARSEHIST_I8 : SPARSEHIST_U8)
                         : (is_signed ? SPARSEHIST_I16 : SPARSEHIST_U16);
    return bits <= 32 ? (is_signed ? SPARSEHIST_I32 : SPARSEHIST_U32)
                      : (is_signed ? SPARSEHIST_I64 : SPARSEHIST_U64);
}

static bool check_support(struct reader *reader, TIFF *tiff, const struct tiff_layout *layout)
{
    unsigned bits = layout->bits;
    uint32_t depth = 1;
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (!layout->width || !layout->height || !layout->chunk_width || !layout->chunk_height ||
        !layout->samples || !bits)
        return reader_fail(reader, "corrupt TIFF: a size is 0");
    if (!TIFFIsCODECConfigured(layout->compression))
        return reader_fail(reader, "TIFF compression %u is not supported by this libtiff",
                           layout->compression);
    if (layout->photometric == PHOTOMETRIC_LOGL || layout->photometric == PHOTOMETRIC_LOGLUV)
        return reader_fail(reader, "LogLuv TIFF is not supported");
    if (layout->sample_format > SAMPLEFORMAT_VOID)
        return reader_fail(reader, "complex samples are not supported");
    if (depth > 1)
        return reader_fail(reader, "a TIFF volume (ImageDepth %u) is not supported", depth);
    bool is_float = layout->sample_format == SAMPLEFORMAT_IEEEFP;
    if (bits > 64 || (is_float && bits != 16 && bits != 24 && bits != 32 && bits != 64))
        return reader_fail(reader, "%u-bit %s are not supported", bits,
                           is_float ? "floats" : "samples");
    return true;
}

static bool resolve_ycbcr(struct reader *reader, TIFF *tiff, struct tiff_directory *directory)
{
    struct tiff_layout *layout = &directory->layout;
    if (layout->photometric != PHOTOMETRIC_YCBCR)
        return true;
    if (layout->samples == 1) {
        layout->photometric = PHOTOMETRIC_MINISBLACK;
        return true;
    }
    if (layout->samples == 3 && layout->bits == 8) {
        directory->needs_conversion = layout->compression != COMPRESSION_JPEG || layout->is_planar;
        layout->photometric = PHOTOMETRIC_RGB;
        return true;
    }
    uint16_t x;
    uint16_t y;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &x, &y);
    return (x == 1 && y == 1) ||
           reader_fail(reader, "subsampled YCbCr is supported only as three 8-bit samples");
}

static void find_alpha(TIFF *tiff, struct tiff_directory *directory)
{
    uint16_t *kinds = NULL;
    uint16_t count = 0;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    uint16_t samples = directory->layout.samples;
    directory->extra_samples = count < samples ? count : 0;
    for (uint16_t i = directory->extra_samples; i-- > 0;) {
        if (kinds[i] == EXTRASAMPLE_ASSOCALPHA || kinds[i] == EXTRASAMPLE_UNASSALPHA) {
            directory->alpha_kind = kinds[i];
            directory->alpha_sample = (uint16_t)(samples - count + i);
        }
    }
}

/* The most bytes that one can decode to; 0 where there is no useful bound. */
static uint64_t best_ratio(uint16_t compression)
{
    switch (compression) {
    case COMPRESSION_NONE:
        return 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return 1032;
    case COMPRESSION_LZW:
        return 4096;
    default:
        return 0;
    }
}

static uint64_t decoded_size(TIFF *tiff, const struct tiff_layout *layout, uint32_t chunk)
{
    if (layout->is_tiled)
        return TIFFTileSize64(tiff);
    uint64_t first_row =
        chunk % divide_up(layout->height, layout->chunk_height) * layout->chunk_height;
    return TIFFVStripSize64(tiff,
                            (uint32_t)min_u64(layout->chunk_height, layout->height - first_row));
}

static bool check_chunks(struct reader *reader, TIFF *tiff, struct tiff_directory *directory)
{
    const struct tiff_layout *layout = &directory->layout;
    uint64_t file_size = reader->input->size;
    uint64_t ratio = best_ratio(layout->compression);
    uint32_t chunks = layout->is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    if (chunks > file_size)
        return input_fail_truncated(reader->input);
    uint64_t start = TIFFGetStrileOffset(tiff, 0);
    bool is_one_piece = ratio == 1;
    for (uint32_t chunk = 0; chunk < chunks; chunk++) {
        uint64_t offset = TIFFGetStrileOffset(tiff, chunk);
        uint64_t stored = TIFFGetStrileByteCount(tiff, chunk);
        uint64_t decoded = decoded_size(tiff, layout, chunk);
        is_one_piece &= offset == start + directory->pixels_size;
        directory->pixels_size += decoded;
        if (offset == 0 && stored == 0)
            continue; /* left out of a sparse file */
        stored = ratio == 1 ? decoded : stored;
        if (saturating_sum(offset, stored) > file_size || (ratio && decoded / ratio > stored))
            return input_fail_truncated(reader->input);
    }
    directory->pixels_offset = is_one_piece ? start : 0;
    return true;
}

bool tiff_directory_read(struct reader *reader, uint64_t offset, struct tiff_directory *directory)
{
    *directory = (struct tiff_directory){.offset = offset};
    struct tiff_handle handle = {.input = reader->input};
    bool is_read = tiff_handle_open(&handle, offset);
    if (is_read) {
        TIFF *tiff = handle.tiff;
        directory->layout = read_layout(tiff);
        find_alpha(tiff, directory);
        directory->is_cmyk = directory->layout.photometric == PHOTOMETRIC_SEPARATED &&
                             short_field(tiff, TAG_INK_SET, INKSET_CMYK) == INKSET_CMYK &&
                             directory->layout.samples - directory->extra_samples == 4;
        is_read = check_support(reader, tiff, &directory->layout) &&
                  resolve_ycbcr(reader, tiff, directory) && check_chunks(reader, tiff, directory);
    }
    tiff_handle_close(&handle);
    return is_read;
}

bool tiff_is_plain(const struct tiff_layout *layout)
{
    return layout->compression == COMPRESSION_NONE && !layout->is_tiled &&
           tiff_planes(layout) == 1 &&
           layout->bits == 8 * sparsehist_type_size(tiff_sample_type(layout));
}
