#include "validity.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "io/meta/gdal.h"
#include "io/sidecars/names.h"

/* ---- GDAL's comparison of floats ---- */

/* Within about 4 steps of a float, for doubles too. The sum overflows near the ends of the type,
 * and that is how -3.40282e+38 comes to stand for the lowest float. */
#define IS_NEAR(absolute, a, b) \
    ((absolute((a) - (b)) < FLT_EPSILON * absolute((a) + (b)) * 2) | ((a) == (b)))

/* Samples may lie at any address. With a constant stride the loop is vectorized. */
#define REPLACE_NEAR(type, absolute, samples, count, stride, near, with)       \
    for (size_t i = 0; i < (count); i++) {                                     \
        type value;                                                            \
        memcpy(&value, (samples) + i * (stride) * sizeof value, sizeof value); \
        value = IS_NEAR(absolute, value, (type)(near)) ? (type)(with) : value; \
        memcpy((samples) + i * (stride) * sizeof value, &value, sizeof value); \
    }

static void replace_near(sparsehist_type type, uint8_t *samples, size_t count, size_t stride,
                         double near, double with)
{
    if (type == SPARSEHIST_F32 && stride == 1) {
        REPLACE_NEAR(float, fabsf, samples, count, 1, near, with)
    } else if (type == SPARSEHIST_F32) {
        REPLACE_NEAR(float, fabsf, samples, count, stride, near, with)
    } else if (type == SPARSEHIST_F64) {
        REPLACE_NEAR(double, fabs, samples, count, stride, near, with)
    } else {
        /* Halves lie further apart than the tolerance. */
        for (uint8_t *sample = samples; count-- > 0; sample += 2 * stride) {
            if (sample_as_double(type, sample) == near)
                sample_store_float(type, with, sample);
        }
    }
}

/* As a sample of the type has it; NaN if there is none. */
static double stored_value(sparsehist_type type, sparsehist_number number)
{
    uint8_t sample[sizeof(uint64_t)];
    return sample_from_number(type, number, sample) ? sample_as_double(type, sample) : NAN;
}

static bool has_near_values(sparsehist_type type, double nodata)
{
    return (type == SPARSEHIST_F32 || type == SPARSEHIST_F64) && isfinite(nodata) && nodata != 0;
}

#define MOVE_OUT(type, samples, count, nodata, margin)              \
    for (size_t i = 0; i < (count); i++) {                          \
        const type middle = (type)(nodata);                         \
        const type low = (type)((nodata) - (margin));               \
        const type high = (type)((nodata) + (margin));              \
        type value;                                                 \
        memcpy(&value, (samples) + i * sizeof value, sizeof value); \
        value = ((value > low) & (value < middle)) ? low : value;   \
        value = ((value > middle) & (value < high)) ? high : value; \
        memcpy((samples) + i * sizeof value, &value, sizeof value); \
    }

void keep_clear_of_nodata(const struct image *image, struct block block)
{
    const double nodata = stored_value(image->type, image->nodata);
    /* No small step helps where the comparison overflows. */
    if (!has_near_values(image->type, nodata) ||
        fabs(nodata) > (image->type == SPARSEHIST_F32 ? FLT_MAX : DBL_MAX) / 2)
        return;
    const double margin = fabs(nodata) * 5 * FLT_EPSILON;
    const size_t count = block.rows * image->width * image->channels;
    if (image->type == SPARSEHIST_F32) {
        MOVE_OUT(float, block.samples, count, nodata, margin)
    } else {
        MOVE_OUT(double, block.samples, count, nodata, margin)
    }
}

/* For integers, GDAL cuts off the fraction of a value that is in range. */
static sparsehist_number as_gdal_takes(sparsehist_type type, sparsehist_number nodata)
{
    if (type_is_float(type) || nodata.kind != SPARSEHIST_NUMBER_FLOAT)
        return nodata;
    sparsehist_number outward = nodata;
    outward.as.f = nodata.as.f < 0 ? floor(nodata.as.f) : ceil(nodata.as.f);
    nodata.as.f = isnan(stored_value(type, outward)) ? nodata.as.f : trunc(nodata.as.f);
    return nodata;
}

/* ---- A mask from a second file ---- */

enum {
    MASK_PER_DATASET = 2 /* of GDAL's flags */
};

static bool blame_image(const struct validity *validity)
{
    const struct mask_file *file = validity->mask_file;
    return reader_fail(validity->reader, "%s: %s", path_leaf(file->path), file->failure.message);
}

static bool open_mask_file(struct validity *validity, const char *path, bool keeps_indices)
{
    struct mask_file *file = validity->mask_file = calloc(1, sizeof *file);
    if (!file)
        return reader_fail_memory(validity->reader);
    file->path = path;
    file->is_of_indices = keeps_indices;
    struct read_options options = {keeps_indices, .ignores_nodata = true, .last_page = 1};
    return (input_open(&file->input, path, &file->failure) &&
            reader_open(&file->reader, &file->input, options)) ||
           blame_image(validity);
}

static void close_mask_file(struct validity *validity)
{
    struct mask_file *file = validity->mask_file;
    if (!file)
        return;
    reader_close(&file->reader);
    input_close(&file->input);
    bytes_free(&file->row);
    free(file);
    validity->mask_file = NULL;
}

static bool open_msk(struct validity *validity)
{
    struct reader *reader = validity->reader;
    const char *path = bytes_text(&validity->sidecars.mask_path);
    if (!open_mask_file(validity, path, false))
        return false;
    struct mask_file *file = validity->mask_file;
    if (!reader_load_metadata(&file->reader, 0))
        return blame_image(validity);
    uint64_t flags;
    if (!gdal_mask_flags(&file->reader.metadata.tags, &flags)) {
        add_warning(reader->input->failure, reader->input->name,
                    "%s lacks GDAL's mask flags, so it hides nothing", path_leaf(path));
        close_mask_file(validity);
        return true;
    }
    file->is_per_band = !(flags & MASK_PER_DATASET);
    reader->working_bytes = saturating_sum(reader->working_bytes, file->reader.working_bytes);
    const struct image *wanted = reader_page(reader, 0);
    const struct image *found = reader_page(&file->reader, 0);
    return (found->width == wanted->width && found->height == wanted->height) ||
           reader_fail(reader,
                       "its mask %s is %" PRIu64 " x %" PRIu64 ", and the image is %" PRIu64
                       " x %" PRIu64,
                       path_leaf(path), found->width, found->height, wanted->width, wanted->height);
}

static bool read_mask_file(struct validity *validity, struct block block)
{
    struct mask_file *file = validity->mask_file;
    const struct image *image = reader_page(&file->reader, 0);
    const size_t size = sparsehist_type_size(image->type);
    const size_t stride = image_pixel_bytes(image);
    const struct block row = {file->row.data, file->row.data + image_row_bytes(image), 1};
    for (uint8_t *marks = block.mask; block.rows-- > 0; marks += image->width) {
        if (!reader_read(&file->reader, row))
            return blame_image(validity);
        for (size_t x = 0; x < image->width; x++) {
            const uint8_t *pixel = row.samples + x * stride;
            bool is_hidden = sample_as_double(image->type, pixel) == file->hidden;
            marks[x] &= !is_hidden;
            for (size_t band = 1; file->is_per_band && band < image->channels; band++) {
                if ((sample_as_double(image->type, pixel + band * size) == 0) != is_hidden)
                    return reader_fail(validity->reader,
                                       "its bands have different masks in %s, and one is needed "
                                       "for all; put each band in a file of its own",
                                       path_leaf(file->path));
            }
        }
    }
    return true;
}

/* ---- The nodata of an .aux.xml ---- */

/* There nodata names an index, which other entries of the same colour do not share. */
static bool try_as_palette(struct validity *validity, const char *path, sparsehist_number index)
{
    const struct image *image = reader_page(validity->reader, 0);
    if (validity->mask_file || type_is_float(image->type) || !index.kind)
        return true;
    if (!open_mask_file(validity, path, true))
        return false;
    validity->mask_file->hidden = number_as_double(index);
    if (reader_page(&validity->mask_file->reader, 0)->model != MODEL_INDEX)
        close_mask_file(validity);
    return true;
}

static bool are_same_value(sparsehist_type type, sparsehist_number a, sparsehist_number b)
{
    uint8_t first[sizeof(uint64_t)] = {0};
    uint8_t second[sizeof(uint64_t)] = {0};
    return sample_from_number(type, a, first) == sample_from_number(type, b, second) &&
           memcmp(first, second, sizeof first) == 0;
}

static struct number_text nodata_text(sparsehist_number nodata)
{
    return nodata.kind ? number_as_text(nodata, SPARSEHIST_F64) : (struct number_text){"none"};
}

static bool settle_bands(struct validity *validity, const char *path, sparsehist_number *bands)
{
    struct reader *reader = validity->reader;
    const struct image *image = reader_page(reader, 0);
    const uint32_t colors = image_color_channels(image);
    uint32_t other = 1;
    while (other < colors && are_same_value(image->type, as_gdal_takes(image->type, bands[0]),
                                            as_gdal_takes(image->type, bands[other])))
        other++;
    if (other >= colors && image->model != MODEL_INDEX) {
        validity->nodata = bands[0];
        return true;
    }
    if (type_is_float(image->type)) {
        validity->nodata = (sparsehist_number){.kind = SPARSEHIST_NUMBER_FLOAT, .as.f = NAN};
        bytes_add(&validity->band_nodata, bands, colors * sizeof *bands);
        return !validity->band_nodata.failed || reader_fail_memory(reader);
    }
    if (!try_as_palette(validity, path, bands[0]))
        return false;
    return (validity->mask_file && validity->mask_file->is_of_indices) || other >= colors ||
           fail_because(reader->input->failure, CAUSE_UNLIKE_NODATA, reader->input->name,
                        "its .aux.xml gives band 1 the nodata %s and band %u %s, and integer bands "
                        "must share one",
                        nodata_text(bands[0]).text, other + 1, nodata_text(bands[other]).text);
}

static bool read_aux_nodata(struct validity *validity, const char *path)
{
    const struct pam *pam = &validity->sidecars.pam;
    const struct image *image = reader_page(validity->reader, 0);
    if (pam_nodata_values(pam, image->channels, image->channels == 1 ? &validity->nodata : NULL)) {
        validity->has_nodata_values = image->channels > 1;
        validity->has_aux_nodata = true;
        return true;
    }
    if (!pam_nodata(pam, image->channels, NULL) || validity->has_nodata_values)
        return true;
    sparsehist_number *bands = calloc(image->channels, sizeof *bands);
    if (!bands)
        return reader_fail_memory(validity->reader);
    for (uint32_t band = 0; band < image->channels; band++)
        bands[band] = image->nodata;
    pam_nodata(pam, image->channels, bands);
    /* GDAL sees only a stack's first plane. */
    const uint32_t seen = validity->reader->description.plane_channels;
    for (uint32_t band = seen; seen > 0 && band < image->channels; band++)
        bands[band] = bands[band - seen];
    pam_nodata(pam, image->channels, bands);
    validity->has_aux_nodata = true;
    bool is_settled = settle_bands(validity, path, bands);
    free(bands);
    return is_settled;
}

/* ---- Pages ---- */

bool validity_open(struct validity *validity, struct reader *reader, const char *path)
{
    const struct image *first = reader_page(reader, 0);
    *validity = (struct validity){reader, .nodata = first->nodata,
                                  .has_nodata_values = first->has_nodata_values};
    /* A TIFF's own mask comes before a .msk. */
    return sidecars_read(&validity->sidecars, path, reader) &&
           (first->has_mask || validity->sidecars.mask_path.size == 0 || open_msk(validity)) &&
           (reader->options.ignores_nodata || read_aux_nodata(validity, path));
}

void validity_close(struct validity *validity)
{
    close_mask_file(validity);
    sidecars_free(&validity->sidecars);
    bytes_free(&validity->band_nodata);
    bytes_free(&validity->hidden_pixel);
}

static bool takes_first_nodata(const struct validity *validity, uint64_t page)
{
    const struct reader *reader = validity->reader;
    return page == 0 || (validity->has_aux_nodata && reader->description.plane_channels > 0 &&
                         images_are_alike(reader_page(reader, 0), reader_page(reader, page)));
}

struct image validity_page(const struct validity *validity, uint64_t page)
{
    struct image image = *reader_page(validity->reader, page);
    if (takes_first_nodata(validity, page)) {
        image.nodata = validity->nodata;
        image.has_nodata_values = validity->has_nodata_values;
    }
    image.has_mask |= page == 0 && validity->mask_file;
    image.has_nodata_values &= !validity->reader->options.ignores_nodata;
    image.has_mask |= image.has_nodata_values;
    image.nodata =
        image.has_nodata_values ? (sparsehist_number){0} : as_gdal_takes(image.type, image.nodata);
    return image;
}

bool validity_has_mask_file(const struct validity *validity)
{
    return validity->mask_file && !validity->mask_file->is_of_indices;
}

/* Leaves it empty if no pixel of the type can be that one. */
static bool find_hidden_pixel(struct validity *validity, const struct image *image, uint64_t page)
{
    struct reader *reader = validity->reader;
    sparsehist_number *values = calloc(image->channels, sizeof *values);
    uint8_t *pixel = bytes_extend(&validity->hidden_pixel, image_pixel_bytes(image));
    bool is_read = values && pixel;
    if (!is_read)
        reader_fail_memory(reader);
    bool is_held =
        is_read && ((takes_first_nodata(validity, page) &&
                     pam_nodata_values(&validity->sidecars.pam, image->channels, values)) ||
                    ((is_read = reader_load_metadata(reader, page)) &&
                     gdal_nodata_values(&reader->metadata.tags, image->channels, values)));
    for (uint32_t band = 0; is_held && band < image->channels; band++)
        is_held = sample_from_number(image->type, values[band],
                                     pixel + band * sparsehist_type_size(image->type));
    validity->hidden_pixel.size = is_held ? validity->hidden_pixel.size : 0;
    free(values);
    return is_read;
}

bool validity_start_page(struct validity *validity, uint64_t page)
{
    const struct image image = validity_page(validity, page);
    struct mask_file *file = page == 0 ? validity->mask_file : NULL;
    validity->hidden_pixel.size = 0;
    if (image.has_nodata_values && !find_hidden_pixel(validity, &image, page))
        return false;
    if (file) {
        file->row.size = 0;
        if (!bytes_extend(&file->row, image_row_bytes(reader_page(&file->reader, 0)) + image.width))
            return reader_fail_memory(validity->reader);
        if (!reader_start_page(&file->reader, 0))
            return blame_image(validity);
    }
    return reader_start_page(validity->reader, page);
}

static void settle_floats(const struct validity *validity, const struct image *image,
                          struct block block)
{
    const size_t pixels = block.rows * image->width;
    const double nodata = stored_value(image->type, image->nodata);
    if (has_near_values(image->type, nodata))
        replace_near(image->type, block.samples, pixels * image->channels, 1, nodata, nodata);
    const sparsehist_number *bands = (const sparsehist_number *)validity->band_nodata.data;
    size_t count = takes_first_nodata(validity, validity->reader->page)
                       ? validity->band_nodata.size / sizeof *bands
                       : 0;
    for (size_t band = 0; band < count; band++)
        replace_near(image->type, block.samples + band * sparsehist_type_size(image->type), pixels,
                     image->channels, stored_value(image->type, bands[band]), NAN);
}

bool validity_read(struct validity *validity, struct block block)
{
    struct reader *reader = validity->reader;
    if (!reader_read(reader, block))
        return false;
    const struct image image = validity_page(validity, reader->page);
    const size_t pixels = block.rows * image.width;
    if (type_is_float(image.type) && !reader->options.ignores_nodata)
        settle_floats(validity, &image, block);
    if (image.has_mask && !reader_page(reader, reader->page)->has_mask)
        memset(block.mask, 1, pixels);
    const struct bytes *hidden = &validity->hidden_pixel;
    for (size_t i = 0; hidden->size > 0 && i < pixels; i++)
        block.mask[i] &= memcmp(block.samples + i * hidden->size, hidden->data, hidden->size) != 0;
    return reader->page != 0 || !validity->mask_file || read_mask_file(validity, block);
}
