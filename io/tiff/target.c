#include "target.h"

#include "compress.h"

enum {
    STRIP_BYTES = 256 << 10,
    MAX_BAND_BYTES = 32 << 20,
    TILE_MULTIPLE = 16,
    JPEG_BLOCK = 8
};

bool tiff_target_keeps_stack(const struct writer *writer)
{
    const struct tiff_contents *contents = tiff_origin(writer);
    if (!contents || writer->options.strips_metadata)
        return false;
    return contents->kind == STACK_IMAGEJ ||
           (contents->kind == STACK_OME &&
            (!tiff_target_is_part(writer) || contents->can_describe_part));
}

size_t tiff_target_members(const struct writer *writer, uint64_t page)
{
    return tiff_target_keeps_stack(writer) ? tiff_page_at(tiff_origin(writer), page)->member_count
                                           : 1;
}

uint32_t tiff_named_samples(uint16_t photometric, const struct tiff_directory *origin)
{
    if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE)
        return 1;
    if (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR)
        return 3;
    return origin ? origin->layout.samples - origin->extra_samples : 4;
}

static uint16_t choose_photometric(const struct image *image, const struct tiff_target *target)
{
    const struct tiff_directory *origin = target->origin;
    uint32_t colors = target->layout.samples - image->has_alpha;
    uint16_t before = origin ? origin->layout.photometric : PHOTOMETRIC_PALETTE;
    if (before != PHOTOMETRIC_PALETTE && before <= PHOTOMETRIC_ITULAB &&
        before != PHOTOMETRIC_MASK && tiff_named_samples(before, origin) <= colors)
        return before;
    if (image->model == MODEL_CMYK)
        return PHOTOMETRIC_SEPARATED;
    if (image->model == MODEL_PLAIN && colors == 3)
        return PHOTOMETRIC_RGB;
    return image->is_inverted ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

static void choose_compression(const struct writer *writer, struct tiff_target *target)
{
    struct tiff_layout *layout = &target->layout;
    const struct tiff_layout *before = target->origin ? &target->origin->layout : NULL;
    layout->compression = writer->options.compression
                              ? tiff_compression_named(writer->options.compression)
                              : tiff_compression_after(before ? before->compression : 0);
    /* Equalizing scatters deep samples over their range, and their differences then repeat less
     * than they do themselves. */
    bool predicts = before && tiff_compression_has_predictor(before->compression)
                        ? before->predictor != PREDICTOR_NONE
                        : layout->bits == 8;
    layout->predictor = !predicts || !tiff_compression_has_predictor(layout->compression)
                            ? PREDICTOR_NONE
                        : layout->sample_format == SAMPLEFORMAT_IEEEFP ? PREDICTOR_FLOATINGPOINT
                                                                       : PREDICTOR_HORIZONTAL;
    if (layout->compression == COMPRESSION_JPEG && layout->photometric == PHOTOMETRIC_RGB &&
        layout->samples == 3)
        layout->photometric = PHOTOMETRIC_YCBCR;
    if (layout->photometric == PHOTOMETRIC_YCBCR || layout->compression == COMPRESSION_WEBP)
        layout->is_planar = false;
}

static uint32_t tile_side(uint32_t before, uint64_t max)
{
    return (uint32_t)max_u64(min_u64(before, max) / TILE_MULTIPLE * TILE_MULTIPLE, TILE_MULTIPLE);
}

/* All directories of a page get the same band, so that they can be written side by side. */
static void choose_chunks(const struct image *image, const struct tiff_directory *first,
                          struct tiff_layout *layout)
{
    uint64_t max_rows = max_u64(MAX_BAND_BYTES / image_row_bytes(image), 1);
    layout->is_tiled = first && first->layout.is_tiled;
    if (layout->is_tiled) {
        layout->chunk_width = tile_side(first->layout.chunk_width, 4096);
        layout->chunk_height = tile_side(first->layout.chunk_height, min_u64(max_rows, 4096));
        return;
    }
    uint64_t rows = STRIP_BYTES / image->width / sparsehist_type_size(image->type);
    rows = min_u64(min_u64(rows, max_rows / 4), 4096) / JPEG_BLOCK * JPEG_BLOCK;
    layout->chunk_width = layout->width;
    layout->chunk_height = (uint32_t)min_u64(
        max_u64(rows,
                max_rows < JPEG_BLOCK && layout->compression != COMPRESSION_JPEG ? 1 : JPEG_BLOCK),
        layout->height);
}

struct tiff_target tiff_target_member(const struct writer *writer, const struct image *image,
                                      uint64_t page, size_t member)
{
    const struct tiff_contents *contents = tiff_origin(writer);
    const struct tiff_directory *origin = contents ? tiff_member(contents, page, member) : NULL;
    bool is_joined =
        contents && tiff_target_members(writer, page) < tiff_page_at(contents, page)->member_count;
    bool is_split = tiff_target_members(writer, page) > 1;
    struct tiff_target target = {
        .layout = {.width = (uint32_t)image->width,
                   .height = (uint32_t)image->height,
                   .samples =
                       origin && is_split ? origin->layout.samples : (uint16_t)image->channels,
                   .bits = (uint16_t)(8 * sparsehist_type_size(image->type)),
                   .sample_format = type_is_float(image->type)    ? SAMPLEFORMAT_IEEEFP
                                    : type_is_signed(image->type) ? SAMPLEFORMAT_INT
                                                                  : SAMPLEFORMAT_UINT,
                   .is_planar = is_joined || (origin && origin->layout.is_planar)},
        .origin = origin,
        .order = origin && tiff_target_keeps_stack(writer) && !tiff_target_is_part(writer)
                     ? tiff_member_place(contents, page, member)
                     : 0,
    };
    target.layout.photometric = choose_photometric(image, &target);
    choose_compression(writer, &target);
    choose_chunks(image, contents ? tiff_member(contents, page, 0) : NULL, &target.layout);
    return target;
}

struct tiff_target tiff_target_mask(const struct tiff_target *first_member)
{
    struct tiff_target target = {.layout = first_member->layout, .order = first_member->order};
    target.layout.is_planar = false;
    target.layout.samples = target.layout.bits = 1;
    target.layout.sample_format = SAMPLEFORMAT_UINT;
    target.layout.photometric = PHOTOMETRIC_MASK;
    target.layout.compression = COMPRESSION_ADOBE_DEFLATE;
    target.layout.predictor = PREDICTOR_NONE;
    return target;
}

uint32_t tiff_target_alpha_sample(const struct writer *writer)
{
    const struct tiff_contents *contents = tiff_origin(writer);
    const struct tiff_directory *origin = contents ? tiff_member(contents, writer->page, 0) : NULL;
    bool was_moved =
        origin && origin->alpha_kind && origin->layout.samples == writer->image.channels;
    return was_moved ? origin->alpha_sample : writer->image.channels - 1;
}
