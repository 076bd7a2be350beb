#include <math.h>

#include "base/number.h"
#include "compress.h"
#include "io/meta/gdal.h"
#include "io/meta/stack.h"
#include "target.h"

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
           tiff_origin(writer)->kind == STACK_PLAIN;
}

/* Then the input's item goes on declaring it, and no tag is added. */
static bool keeps_nodata_item(const struct writer *writer, const struct tiff_target *target)
{
    const struct tiff_directory *origin = target->origin;
    return origin && origin->nodata_is_item && !writer->options.strips_metadata &&
           origin->nodata.kind == writer->image.nodata.kind &&
           origin->nodata.as.u == writer->image.nodata.as.u;
}

static void drop_stale_tags(const struct writer *writer, const struct tiff_target *target,
                            struct tags *tags)
{
    const char *description = tags_text(tags, TAG_DESCRIPTION);
    if (imagej_describes(description) || ome_describes(description) ||
        (tifffile_describes(description) && !has_shape_of_origin(writer, target)))
        tags_remove(tags, TAG_DESCRIPTION);
    tags_remove(tags, TAG_IMAGEJ_SIZES);
    tags_remove(tags, TAG_IMAGEJ_METADATA);
    if (tiff_target_is_part(writer))
        tags_remove(tags, TAG_PAGE_NUMBER);
    gdal_drop_stale_items(tags, writer->options.changed_channels,
                          writer->options.changed_channel_count, keeps_nodata_item(writer, target));
    /* Beside grey samples a colour map only says how to display them, and so stays. */
    if (!target->origin || target->origin->layout.photometric == PHOTOMETRIC_PALETTE)
        tags_remove(tags, TAG_COLOR_MAP);
}

static void copy_metadata(const struct writer *writer, const struct tiff_target *target,
                          const struct metadata *metadata, struct tags *tags)
{
    struct tags kept = {0};
    tags_copy(&kept, &metadata->tags, NULL);
    drop_stale_tags(writer, target, &kept);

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
    sparsehist_number nodata =
        keeps_nodata_item(writer, target) ? (sparsehist_number){0} : writer->image.nodata;
    if (nodata.kind == SPARSEHIST_NUMBER_FLOAT && isnan(nodata.as.f))
        tags_set_text(tags, TAG_GDAL_NODATA, "nan");
    else if (nodata.kind != SPARSEHIST_NUMBER_NONE)
        tags_set_text(tags, TAG_GDAL_NODATA, number_as_text(nodata, SPARSEHIST_F64).text);
    copy_metadata(writer, target, metadata, tags);
}

void tiff_target_stack_tags(const struct writer *writer, struct tags *tags)
{
    const struct tiff_contents *contents = tiff_origin(writer);
    if (!tiff_target_keeps_stack(writer)) {
        if (contents && contents->kind == STACK_OME && !writer->options.strips_metadata)
            add_warning(writer->failure, writer->output->name,
                        "the OME description does not fit these pages alone, and is left out");
        return;
    }
    struct stack_change change = {writer->options.type,
                                  tiff_target_is_part(writer),
                                  writer->page_count,
                                  tiff_target_members(writer, writer->page),
                                  (const uint64_t *)contents->new_numbers.data,
                                  contents->new_numbers.size / sizeof(uint64_t)};
    struct tags stack = {0};
    tags_copy(&stack, &contents->stack_tags, NULL);
    tags_remove(&stack, TAG_METAMORPH_PLANES);
    if (contents->kind == STACK_OME)
        ome_rewrite(&stack, &change);
    else
        imagej_rewrite_description(&stack, &change);
    imagej_rewrite_block(&stack, &change, contents->source.format.is_big_endian);
    tags_copy(tags, &stack, NULL);
    tags_free(&stack);
}
