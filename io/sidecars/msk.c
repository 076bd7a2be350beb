#include "msk.h"

#include <stdlib.h>
#include <string.h>

#include "io/meta/gdal.h"

bool msk_can_be_written(void)
{
    struct failure ignored = {0};
    return format_load(format_named("tiff"), NULL, &ignored);
}

bool msk_open(struct msk *msk, const struct image *image, const struct writer *writer)
{
    *msk = (struct msk){*image, .executor = writer->options.executor};
    return (bytes_extend(&msk->row, divide_up(image->width, 8)) || writer_fail_memory(writer)) &&
           scratch_open(&msk->bits, msk->row.size * image->height, writer->output->name,
                        writer->failure);
}

void msk_close(struct msk *msk)
{
    scratch_close(&msk->bits);
    bytes_free(&msk->row);
}

bool msk_add(struct msk *msk, struct block block)
{
    const struct image *image = &msk->image;
    const size_t size = sparsehist_type_size(image->type);
    const size_t stride = image_pixel_bytes(image);
    const uint32_t colors = image_color_channels(image);
    uint8_t nodata[sizeof(uint64_t)];
    const bool has_nodata = sample_from_number(image->type, image->nodata, nodata);
    bool shows_nodata = false;
    for (uint64_t y = 0; y < block.rows; y++) {
        const struct block row = block_part(image, block, y, 1);
        memset(msk->row.data, 0, msk->row.size);
        for (size_t x = 0; x < image->width; x++) {
            uint32_t voids = 0;
            for (uint32_t color = 0; has_nodata && color < colors; color++)
                voids += memcmp(row.samples + x * stride + color * size, nodata, size) == 0;
            bool is_shown = voids < colors && (!row.mask || row.mask[x]);
            shows_nodata |= is_shown && voids > 0;
            msk->row.data[x / 8] |= (uint8_t)(is_shown ? 1U << x % 8 : 0);
        }
        if (!scratch_write(&msk->bits, msk->rows++ * msk->row.size, msk->row.data, msk->row.size))
            return false;
    }
    if (shows_nodata)
        add_warning(msk->bits.failure, msk->bits.blamed,
                    "its mask cannot hide nodata that is in only some bands of a pixel; TIFF would "
                    "keep it");
    return true;
}

static bool write_rows(const struct msk *msk, struct writer *writer)
{
    struct scratch bits = msk->bits;
    uint8_t *marks = malloc(msk->image.width);
    bool is_written = marks || writer_fail_memory(writer);
    for (uint64_t y = 0; marks && is_written && y < msk->rows; y++) {
        is_written = scratch_read(&bits, y * msk->row.size, msk->row.data, msk->row.size);
        for (size_t x = 0; x < msk->image.width; x++)
            marks[x] = msk->row.data[x / 8] >> x % 8 & 1 ? UINT8_MAX : 0;
        is_written = is_written && writer_write(writer, (struct block){marks, .rows = 1});
    }
    free(marks);
    return is_written;
}

bool msk_write(const struct msk *msk, struct output *output)
{
    /* Each band of the image is told that the mask serves them all. */
    struct bytes items = {0};
    for (uint32_t band = 1; band <= msk->image.channels; band++)
        bytes_print(&items, "<Item name=\"INTERNAL_MASK_FLAGS_%u\">2</Item>", band);
    struct metadata metadata = {0};
    gdal_add_items(&metadata.tags, &items);

    const struct image image = {SPARSEHIST_U8, msk->image.width, msk->image.height, .channels = 1};
    const struct write_options options = {
        .compression = "deflate", .blamed = output->name, .executor = msk->executor};
    struct description description = {0};
    struct writer writer = {0};
    bool is_written =
        ((description_add_page(&description, &image) && !metadata_failed(&metadata)) ||
         fail_memory(output->failure, output->name)) &&
        writer_open(&writer, format_named("tiff"), &description, options, output->failure);
    writer.output = output;
    is_written = is_written && writer_accepts(&writer, &image, 0) &&
                 writer_start_page(&writer, &image, 0, &metadata) && write_rows(msk, &writer) &&
                 writer_finish(&writer) &&
                 flush_checked(output->stream, output->name, output->failure);
    writer_close(&writer);
    bytes_free(&description.pages);
    metadata_free(&metadata);
    return is_written;
}
