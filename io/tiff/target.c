#include "target.h"

#include <math.h>

#include "base/number.h"
#include "io/meta/gdal.h"
#include "io/meta/stack.h"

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
    return contents->kind == STACK_IMAGEJ || contents->kind == STACK_TAGGED ||
           (contents->kind == STACK_ARRAYS && !tiff_target_is_part(writer)) ||
           (contents->kind == STACK_OME &&
            (!tiff_target_is_part(writer) || contents->can_describe_part));
}

size_t tiff_target_members(const struct writer *writer, uint64_t page)
{
    return tiff_target_keeps_stack(writer) ? tiff_page_at(tiff_origin(writer), page)->member_count
                                           : 1;
}

/* The samples that a photometric interpretation speaks of; any others are extra. */
static uint32_t tiff_named_samples(uint16_t photometric, const struct tiff_directory *origin)
{
    if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE)
        return 1;
    if (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR)
        return 3;
    return origin ? origin->layout.samples - origin->extra_samples : 4;
}

/* A display LUT stays with the description that tells it from a palette, if it has an entry for
 * each value. */
static bool keeps_palette(const struct writer *writer, const struct tiff_target *target,
                          uint64_t page)
{
    const struct tiff_layout *before = target->origin ? &target->origin->layout : NULL;
    return before && before->photometric == PHOTOMETRIC_PALETTE &&
           tiff_target_keeps_stack(writer) && tiff_has_display_lut(tiff_origin(writer), page) &&
           target->layout.samples == 1 && target->layout.bits == before->bits &&
           target->layout.sample_format == SAMPLEFORMAT_UINT;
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

/* All directories of a page get the same band, so that they can be written in parallel. */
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
    target.layout.photometric = keeps_palette(writer, &target, page)
                                    ? PHOTOMETRIC_PALETTE
                                    : choose_photometric(image, &target);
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

/* ---- Tags ---- */

static void describe_extra_samples(const struct writer *writer, const struct tiff_target *target,
                                   struct tags *tags)
{
    const struct image *image = &writer->image;
    uint16_t alpha = image->is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    for (uint32_t sample = tiff_named_samples(target->layout.photometric, target->origin);
         sample < target->layout.samples; sample++) {
        bool is_alpha = image->has_alpha && sample == tiff_target_alpha_sample(writer);
        tags_append(tags, TIFFTAG_EXTRASAMPLES, TYPE_SHORT,
                    is_alpha ? alpha : EXTRASAMPLE_UNSPECIFIED);
    }
}

static void describe_layout(const struct tiff_layout *layout, struct tags *tags)
{
    tags_append(tags, TIFFTAG_IMAGEWIDTH, TYPE_LONG, layout->width);
    tags_append(tags, TIFFTAG_IMAGELENGTH, TYPE_LONG, layout->height);
    tags_append(tags, TIFFTAG_PHOTOMETRIC, TYPE_SHORT, layout->photometric);
    tags_append(tags, TIFFTAG_SAMPLESPERPIXEL, TYPE_SHORT, layout->samples);
    tags_append(tags, TIFFTAG_PLANARCONFIG, TYPE_SHORT,
                layout->is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    for (uint32_t sample = 0; sample < layout->samples; sample++) {
        tags_append(tags, TIFFTAG_BITSPERSAMPLE, TYPE_SHORT, layout->bits);
        tags_append(tags, TIFFTAG_SAMPLEFORMAT, TYPE_SHORT, layout->sample_format);
    }
    if (layout->is_tiled)
        tags_append(tags, TIFFTAG_TILEWIDTH, TYPE_LONG, layout->chunk_width);
    tags_append(tags, layout->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, TYPE_LONG,
                layout->chunk_height);
    tiff_describe_compression(layout, tags);
}

static bool has_shape_of_origin(const struct writer *writer, const struct tiff_target *target)
{
    const struct tiff_directory *origin = target->origin;
    return origin && !tiff_target_is_part(writer) &&
           origin->layout.samples == target->layout.samples &&
           origin->layout.is_planar == target->layout.is_planar &&
           (tiff_origin(writer)->kind == STACK_PLAIN || tiff_origin(writer)->kind == STACK_ARRAYS);
}

static void drop_stale_tags(const struct writer *writer, const struct tiff_target *target,
                            struct tags *tags)
{
    const char *description = tags_text(tags, TAG_DESCRIPTION);
    if (imagej_describes(description) || ome_describes(description) ||
        (tifffile_describes(description) && !has_shape_of_origin(writer, target)))
        tags_remove(tags, TAG_DESCRIPTION);
    if (target->origin)
        tiff_rewrite_slide(tiff_origin(writer)->scanner, writer->page_count, tags);
    tags_remove(tags, TAG_IMAGEJ_SIZES);
    tags_remove(tags, TAG_IMAGEJ_METADATA);
    if (tiff_target_is_part(writer))
        tags_remove(tags, TAG_PAGE_NUMBER);
    gdal_drop_stale_items(tags, writer->options.changed_channels,
                          writer->options.changed_channel_count);
    /* Beside grey samples a colour map only says how to display them, and so stays. ImageJ spreads
     * its 256 entries over any depth. */
    if (!target->origin || (target->origin->layout.photometric == PHOTOMETRIC_PALETTE &&
                            target->layout.photometric != PHOTOMETRIC_PALETTE &&
                            tiff_origin(writer)->kind != STACK_IMAGEJ))
        tags_remove(tags, TAG_COLOR_MAP);
}

static void copy_metadata(const struct writer *writer, const struct tiff_target *target,
                          const struct metadata *metadata, struct tags *tags)
{
    struct tags kept = {0};
    tags_copy(&kept, &metadata->tags, NULL);
    drop_stale_tags(writer, target, &kept);
    const struct write_options *options = &writer->options;
    if (options->units && !options->strips_metadata)
        gdal_copy_units(&kept, &options->units->tags, options->has_one_unit,
                        image_color_channels(&writer->image), options->changed_channels,
                        options->changed_channel_count);

    /* The structure comes last, in case a file misuses one of its tags. */
    tags_copy(&kept, tags, NULL);
    tags_free(tags);
    *tags = kept;
}

void tiff_target_tags(const struct writer *writer, const struct tiff_target *target,
                      const struct metadata *metadata, struct tags *tags)
{
    describe_layout(&target->layout, tags);
    if (target->layout.photometric == PHOTOMETRIC_MASK) {
        tags_append(tags, TIFFTAG_SUBFILETYPE, TYPE_LONG, FILETYPE_MASK);
        return;
    }
    describe_extra_samples(writer, target, tags);
    sparsehist_number nodata = writer->image.nodata;
    if (nodata.kind == SPARSEHIST_NUMBER_FLOAT && isnan(nodata.as.f))
        tags_set_text(tags, TAG_GDAL_NODATA, "nan");
    else if (nodata.kind != SPARSEHIST_NUMBER_NONE)
        tags_set_text(tags, TAG_GDAL_NODATA, number_as_text(nodata, SPARSEHIST_F64).text);
    copy_metadata(writer, target, metadata, tags);
}

static bool is_imagej_tag(uint16_t code)
{
    return code == TAG_DESCRIPTION || code == TAG_IMAGEJ_SIZES || code == TAG_IMAGEJ_METADATA;
}

void tiff_target_stack_tags(const struct writer *writer, bool is_big_endian, struct tags *tags)
{
    const struct tiff_contents *contents = tiff_origin(writer);
    if (!tiff_target_keeps_stack(writer)) {
        if (contents && contents->kind == STACK_OME && !writer->options.strips_metadata)
            add_warning(writer->failure, writer->output->name,
                        "the OME description does not fit these pages alone, and is left out");
        return;
    }
    if (contents->kind != STACK_IMAGEJ && contents->kind != STACK_OME)
        return;
    struct stack_change change = {writer->options.type,
                                  tiff_target_is_part(writer),
                                  writer->page_count,
                                  tiff_target_members(writer, writer->page),
                                  (const uint64_t *)contents->new_numbers.data,
                                  contents->new_numbers.size / sizeof(uint64_t),
                                  contents->source.format.is_big_endian,
                                  is_big_endian};
    struct tags stack = {0};
    tags_copy(&stack, &contents->first_tags, is_imagej_tag);
    if (contents->kind == STACK_OME)
        ome_rewrite(&contents->ome, &change, &stack);
    else
        imagej_rewrite_description(&stack, &change);
    imagej_rewrite_block(&stack, &change);
    tags_copy(tags, &stack, NULL);
    tags_free(&stack);
}
