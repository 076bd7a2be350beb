#include <string.h>

#include "codec.h"
#include "npy_header.h"

static bool accepts(const struct image *image, const char *file, struct failure *failure)
{
    return !image->is_cmyk || fail(failure, file, "NPY cannot mark samples as CMYK; write JPEG");
}

/* An array keeps its shape; a picture gets the fewest axes that hold it. */
static unsigned choose_axes(const struct image *image)
{
    if (image->storage.npy.is_array)
        return image->storage.npy.axes;
    return image->pages != 1 ? 4 : image->channels != 1 ? 3 : 2;
}

static bool open_npy(struct writer *writer)
{
    const struct image *image = &writer->image;
    struct npy_header header = {.type = image->type, .axes = choose_axes(image)};
    uint64_t shape[NPY_MOST_AXES] = {image->pages, image->height, image->width, image->channels};
    memcpy(header.shape, shape + npy_first_axis(header.axes), header.axes * sizeof *shape);
    return npy_header_write(writer->output, &header);
}

static bool write_npy(struct writer *writer, const uint8_t *strip, uint64_t rows)
{
    return output_write(writer->output, strip, rows * image_row_bytes(&writer->image));
}

const struct encoder npy_encoder = {
    .accepts = accepts,
    .open = open_npy,
    .write = write_npy,
};
