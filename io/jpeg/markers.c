#include "markers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SEGMENT = 65533,
    MAX_PROFILE = 255 * (MAX_SEGMENT - 14)
};

/* A kind of segment, and the string, with its NUL, that it starts with. */
struct kind {
    int marker;
    const char *signature;
    size_t size;
};

#define KIND(app, signature)                            \
    {                                                   \
        JPEG_APP0 + (app), signature, sizeof(signature) \
    }

static const struct kind exif = KIND(1, "Exif\0");
static const struct kind xmp = KIND(1, "http://ns.adobe.com/xap/1.0/");
static const struct kind more_xmp = KIND(1, "http://ns.adobe.com/xmp/extension/");
static const struct kind photoshop = KIND(13, "Photoshop 3.0");

static bool is_of_kind(jpeg_saved_marker_ptr marker, struct kind kind)
{
    return marker->marker == kind.marker && marker->data_length >= kind.size &&
           memcmp(marker->data, kind.signature, kind.size) == 0;
}

/* The other markers hold previews, depth maps and signatures, all of the old pixels. */
void jpeg_request_markers(j_decompress_ptr jpeg)
{
    static const int wanted[] = {JPEG_COM, JPEG_APP0 + 1, JPEG_APP0 + 2, JPEG_APP0 + 13};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        jpeg_save_markers(jpeg, wanted[i], MAX_SEGMENT);
}

void jpeg_take_markers(j_decompress_ptr jpeg, struct metadata *metadata)
{
    JOCTET *profile;
    unsigned profile_size;
    if (jpeg_read_icc_profile(jpeg, &profile, &profile_size))
        tags_set(&metadata->tags, TAG_ICC_PROFILE, TYPE_UNDEFINED, profile, profile_size);
    free(profile);
    if (jpeg->saw_JFIF_marker && jpeg->density_unit <= 2)
        metadata_set_resolution(metadata, jpeg->X_density, jpeg->Y_density, 1,
                                UNIT_NONE + jpeg->density_unit);

    struct bytes resources = {0};
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        const uint8_t *data = marker->data;
        size_t size = marker->data_length;
        if (is_of_kind(marker, exif))
            metadata_set_exif(metadata, data + exif.size, size - exif.size);
        else if (is_of_kind(marker, xmp))
            metadata_set_xmp(metadata, data + xmp.size, size - xmp.size);
        else if (is_of_kind(marker, photoshop))
            bytes_add(&resources, data + photoshop.size, size - photoshop.size);
        else if (marker->marker == JPEG_COM || is_of_kind(marker, more_xmp))
            metadata_add_extra(metadata, (const uint8_t[4]){marker->marker}, data, size);
    }
    if (resources.size > 0)
        metadata_set_photoshop(metadata, resources.data, resources.size);
    metadata->tags.failed |= resources.failed;
    bytes_free(&resources);
}

void jpeg_choose_density(j_compress_ptr jpeg, const struct metadata *metadata)
{
    struct resolution resolution;
    if (!metadata_resolution(metadata, &resolution))
        return;
    /* JFIF has only whole numbers, and inches give the finer steps. */
    bool is_whole = resolution.x == round(resolution.x) && resolution.y == round(resolution.y);
    double factor = 1;
    if (!is_whole && resolution.unit == UNIT_CENTIMETER) {
        resolution.unit = UNIT_INCH;
        factor = 2.54;
    } else if (!is_whole && resolution.unit == UNIT_NONE) {
        factor = 10000 / fmax(resolution.x, resolution.y);
    }
    double x = round(resolution.x * factor);
    double y = round(resolution.y * factor);
    if (fmin(x, y) < 1 || fmax(x, y) > UINT16_MAX)
        return;
    jpeg->density_unit = (UINT8)(resolution.unit - UNIT_NONE);
    jpeg->X_density = (UINT16)x;
    jpeg->Y_density = (UINT16)y;
}

/* In as many segments as it takes. */
static void put_block(j_compress_ptr jpeg, struct kind kind, struct bytes block)
{
    for (size_t done = 0; done < block.size;) {
        size_t end = min_u64(block.size, done + MAX_SEGMENT - kind.size);
        jpeg_write_m_header(jpeg, kind.marker, (unsigned)(kind.size + end - done));
        for (size_t i = 0; i < kind.size; i++)
            jpeg_write_m_byte(jpeg, kind.signature[i]);
        for (; done < end; done++)
            jpeg_write_m_byte(jpeg, block.data[done]);
    }
}

void jpeg_put_markers(j_compress_ptr jpeg, const struct writer *writer, struct bytes *segment)
{
    const struct metadata *metadata = writer->metadata;
    if (!metadata_exif_block(metadata, MAX_SEGMENT - exif.size, segment))
        writer_warn_of_loss(writer, "all of the EXIF data");
    put_block(jpeg, exif, *segment);

    struct bytes packet = metadata_blob(metadata, TAG_XMP);
    if (packet.size > MAX_SEGMENT - xmp.size)
        writer_warn_of_loss(writer, "so large an XMP packet");
    else
        put_block(jpeg, xmp, packet);

    struct bytes profile = metadata_blob(metadata, TAG_ICC_PROFILE);
    if (profile.size > MAX_PROFILE)
        writer_warn_of_loss(writer, "so large a colour profile");
    else if (profile.size > 0)
        jpeg_write_icc_profile(jpeg, profile.data, (unsigned)profile.size);

    segment->size = 0;
    metadata_photoshop_block(metadata, segment);
    put_block(jpeg, photoshop, *segment);

    for (struct extra extra = {0};
         writer_keeps_format(writer) && metadata_next_extra(metadata, &extra);)
        jpeg_write_marker(jpeg, extra.name[0], extra.data, (unsigned)extra.size);
}
