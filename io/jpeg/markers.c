#include "markers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/meta/ifd.h"
#include "md5.h"

enum {
    MAX_SEGMENT = 65533,
    MAX_PROFILE = 255 * (MAX_SEGMENT - 14),
    PIECE_HEAD = XMP_GUID_SIZE + 8, /* of extended XMP: its name and size, and the piece's offset */
    TAG_PICTURES = 0xb002,
    PICTURE_ENTRY = 16,
    CLASS_FRAME = 2, /* of a panorama, or a view of a stereo pair or from another angle */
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

#define EXTENDED_XMP "http://ns.adobe.com/xmp/extension/"

static const struct kind exif = KIND(1, "Exif\0");
static const struct kind xmp = KIND(1, "http://ns.adobe.com/xap/1.0/");
static const struct kind more_xmp = KIND(1, EXTENDED_XMP);
static const struct kind pictures = KIND(2, "MPF");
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

static bool lists_pictures(uint16_t code, uint16_t type)
{
    (void)type;
    return code == TAG_PICTURES;
}

/* Whether a picture after the first is a photograph in its own right, by CIPA DC-007. */
static bool has_more_frames(const uint8_t *index, size_t size)
{
    struct ifd_source source = {.memory = index, .size = size};
    uint64_t offset;
    struct ifd ifd = {0};
    if (ifd_read_header(&source, &offset))
        ifd_read(&source, offset, lists_pictures, &ifd);
    const struct tag *list = tags_find(&ifd.tags, TAG_PICTURES);
    bool has_more = false;
    for (size_t at = PICTURE_ENTRY; list && at + 4 <= list->values.size; at += PICTURE_ENTRY)
        has_more |= list->values.data[at + (source.format.is_big_endian ? 1 : 2)] == CLASS_FRAME;
    tags_free(&ifd.tags);
    return has_more;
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
        else if (is_of_kind(marker, pictures) &&
                 has_more_frames(data + pictures.size, size - pictures.size))
            metadata->left_out = "each picture after the first of this multi-picture file";
        /* The XMP among the tags has lost its claims of what only a JPEG holds. */
        if (marker->marker == JPEG_COM || is_of_kind(marker, xmp) || is_of_kind(marker, more_xmp))
            metadata_add_extra(metadata, (const uint8_t[4]){marker->marker}, data, size);
    }
    if (resources.size > 0)
        metadata_set_photoshop(metadata, resources.data, resources.size);
    metadata->tags.failed |= resources.failed;
    bytes_free(&resources);
}

/* Moves `extra` to the next of that kind, and returns what follows the signature; or NULL. */
static const uint8_t *next_of_kind(const struct metadata *metadata, struct kind kind,
                                   struct extra *extra)
{
    while (metadata_next_extra(metadata, extra)) {
        if (extra->name[0] == kind.marker && extra->size >= kind.size &&
            memcmp(extra->data, kind.signature, kind.size) == 0)
            return extra->data + kind.size;
    }
    return NULL;
}

/* As the input had it. */
static struct extra original_xmp(const struct metadata *metadata)
{
    struct extra packet = {0};
    for (struct extra extra = {0}; next_of_kind(metadata, xmp, &extra);)
        packet = (struct extra){.data = extra.data + xmp.size, .size = extra.size - xmp.size};
    return packet;
}

struct xmp_attachments jpeg_xmp_claims(const struct metadata *metadata)
{
    struct extra packet = original_xmp(metadata);
    return xmp_claims(packet.data, packet.size);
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

/* Its pieces may come in any order. Leaves `whole` empty unless their sizes add up. */
static void join_extended_xmp(const struct metadata *metadata, const char *guid,
                              struct bytes *whole)
{
    uint64_t found = 0;
    const uint8_t *head;
    for (struct extra piece = {0}; (head = next_of_kind(metadata, more_xmp, &piece));) {
        if (piece.size < more_xmp.size + PIECE_HEAD || memcmp(head, guid, XMP_GUID_SIZE) != 0)
            continue;
        size_t size = piece.size - more_xmp.size - PIECE_HEAD;
        uint64_t total = number_load(head + XMP_GUID_SIZE, 4, true);
        uint64_t offset = number_load(head + XMP_GUID_SIZE + 4, 4, true);
        if (whole->size == 0 && total <= metadata->extras.size)
            bytes_extend(whole, total);
        if (size > 0 && offset + size <= whole->size) {
            memcpy(whole->data + offset, head + PIECE_HEAD, size);
            found += size;
        }
    }
    whole->size = found >= whole->size ? whole->size : 0;
}

static void put_extended_xmp(j_compress_ptr jpeg, const char *guid, struct bytes whole)
{
    for (size_t done = 0, size; done < whole.size; done += size) {
        uint8_t head[sizeof EXTENDED_XMP + PIECE_HEAD] = EXTENDED_XMP;
        memcpy(head + more_xmp.size, guid, XMP_GUID_SIZE);
        number_store(head + sizeof head - 8, whole.size, 4, true);
        number_store(head + sizeof head - 4, done, 4, true);
        size = min_u64(whole.size - done, MAX_SEGMENT - sizeof head);
        put_block(jpeg, (struct kind){more_xmp.marker, (const char *)head, sizeof head},
                  (struct bytes){.data = whole.data + done, .size = size});
    }
}

/* Depth maps and unedited pictures are kept in extended XMP, which is named by its digest. */
static void mend_xmp(const struct metadata *metadata, struct bytes *packet, struct bytes *extended)
{
    struct xmp_attachments attachments = {metadata->trailer.video_size,
                                          metadata->trailer.video_padding, ""};
    join_extended_xmp(metadata, jpeg_xmp_claims(metadata).guid, packet);
    if (xmp_copy(packet->data, packet->size, &attachments, extended) != XMP_KEPT)
        extended->size = 0;
    if (extended->size > 0)
        md5_text(extended->data, extended->size, attachments.guid);
    struct extra original = original_xmp(metadata);
    packet->size = 0;
    xmp_copy(original.data, original.size, &attachments, packet);
}

static void put_xmp(j_compress_ptr jpeg, const struct writer *writer, struct bytes buffers[2])
{
    struct bytes packet = metadata_blob(writer->metadata, TAG_XMP);
    if (writer_keeps_format(writer)) {
        buffers[0].size = 0;
        mend_xmp(writer->metadata, &buffers[0], &buffers[1]);
        packet = buffers[0];
    }
    if (packet.size > MAX_SEGMENT - xmp.size) {
        writer_warn_of_loss(writer, "so large an XMP packet");
        return;
    }
    put_block(jpeg, xmp, packet);
    if (buffers[1].size > 0)
        put_extended_xmp(jpeg, xmp_claims(packet.data, packet.size).guid, buffers[1]);
}

void jpeg_put_markers(j_compress_ptr jpeg, const struct writer *writer, struct bytes buffers[2])
{
    struct bytes *segment = &buffers[0];
    const struct metadata *metadata = writer->metadata;
    if (!metadata_exif_block(metadata, MAX_SEGMENT - exif.size, segment))
        writer_warn_of_loss(writer, "all of the EXIF data");
    put_block(jpeg, exif, *segment);

    put_xmp(jpeg, writer, buffers);

    struct bytes profile = metadata_blob(metadata, TAG_ICC_PROFILE);
    if (profile.size > MAX_PROFILE)
        writer_warn_of_loss(writer, "so large a colour profile");
    else if (profile.size > 0)
        jpeg_write_icc_profile(jpeg, profile.data, (unsigned)profile.size);

    segment->size = 0;
    metadata_photoshop_block(metadata, segment);
    put_block(jpeg, photoshop, *segment);

    for (struct extra extra = {0};
         writer_keeps_format(writer) && metadata_next_extra(metadata, &extra);) {
        if (extra.name[0] == JPEG_COM)
            jpeg_write_marker(jpeg, JPEG_COM, extra.data, (unsigned)extra.size);
    }
}
