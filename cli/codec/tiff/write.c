/* The header, then all pixels, then all directories. libtiff would write one directory at a time,
 * each after its pixels. This way a page's channels and mask stream side by side, an uncompressed
 * stack is in one piece as ImageJ needs it, and BigTIFF is chosen once the size is known. */
#include <stdlib.h>
#include <string.h>

#include "buffer.h"
#include "compress.h"
#include "meta/ome.h"
#include "plan.h"
#include "unpack.h"

struct finished {
    uint64_t order;
    size_t number;
    struct tags tags;
};

struct member {
    struct tiff_plan plan;
    size_t first_byte; /* of its samples in a pixel */
    uint64_t reserved; /* where its pixels go, if they are not compressed */
    uint64_t *offsets; /* of its chunks, within its tags */
    uint64_t *sizes;
};

struct tiff_writing {
    struct ifd_format format;
    uint64_t end;             /* of what is written or reserved */
    struct bytes directories; /* of struct finished */
    struct bytes stored;      /* the latest chunk */

    /* Of the page being written. */
    struct member *members; /* the mask is the last */
    size_t member_count;
    struct strip band; /* its rows are those that have arrived */
    uint8_t *chunk;
};

static bool accepts(const struct writer *writer, const struct image *image)
{
    if (!writer_expect_size(writer, image, UINT32_MAX))
        return false;
    if (tiff_plan_keeps_stack(writer) && tiff_contents_of(writer->origin)->kind == STACK_OME &&
        !ome_type_name(image->type))
        return writer_refuse(writer,
                             "%s samples with an OME description; use another --depth, or --strip",
                             sparsehist_type_name(image->type));
    struct tiff_plan plan = tiff_plan_member(writer, image, writer->origin_page, 0);
    return tiff_compression_accepts(writer, &plan.layout);
}

static void end_page(struct tiff_writing *state)
{
    free(state->members);
    free(state->band.samples);
    free(state->band.mask);
    free(state->chunk);
    *state = (struct tiff_writing){state->format, state->end, state->directories,
                                   .stored = state->stored};
}

static uint64_t *add_chunk_list(struct tags *tags, uint16_t code, uint64_t chunks)
{
    struct tag *tag = tags_start(tags, code, TIFF_LONG8);
    return tag ? (uint64_t *)bytes_extend(&tag->values, chunks * sizeof(uint64_t)) : NULL;
}

static uint64_t plane_bytes(const struct tiff_layout *layout)
{
    return tiff_chunk_row_bytes(layout) * layout->height;
}

static bool start_member(struct writer *writer, struct member *member)
{
    struct tiff_writing *state = writer->state;
    const struct tiff_layout *layout = &member->plan.layout;
    size_t number = state->directories.size / sizeof(struct finished);
    struct finished *directory =
        (struct finished *)bytes_extend(&state->directories, sizeof *directory);
    if (!directory)
        return writer_fail_memory(writer);
    *directory = (struct finished){.order = member->plan.order, .number = number};
    if (!tiff_plan_tags(writer, &member->plan, &directory->tags))
        return false;
    uint64_t chunks = tiff_chunk_number(layout, tiff_planes(layout), 0, 0);
    member->offsets = add_chunk_list(
        &directory->tags, layout->is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, chunks);
    member->sizes =
        add_chunk_list(&directory->tags,
                       layout->is_tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, chunks);
    if (layout->compression == COMPRESSION_NONE && !layout->is_tiled) {
        member->reserved = state->end;
        state->end += tiff_planes(layout) * plane_bytes(layout);
    }
    return (member->offsets && member->sizes && !directory->tags.failed) ||
           writer_fail_memory(writer);
}

static bool start_file(struct writer *writer)
{
    struct tiff_writing *state = writer->state;
    const struct tiff_contents *contents = tiff_contents_of(writer->origin);
    /* ImageJ's block and makers' notes are in the input's byte order. */
    bool exif_is_big_endian = *bytes_text(&writer->metadata->exif) == 'M';
    state->format = contents ? contents->source.format
                             : (struct ifd_format){.is_big_endian = exif_is_big_endian};
    state->end = IFD_LONGEST_HEADER;
    return output_allow_any_order(writer->output, saturating_product(image_bytes(&writer->image),
                                                                     writer->options.page_count));
}

static bool allocate_band(struct writer *writer, const struct tiff_layout *layout)
{
    struct tiff_writing *state = writer->state;
    const struct image *image = &writer->image;
    state->band.samples = buffer_allocate(layout->chunk_height * image_row_bytes(image));
    state->band.mask =
        image->has_mask ? buffer_allocate(layout->chunk_height * image->width) : NULL;
    state->chunk = buffer_allocate((size_t)layout->chunk_width * layout->chunk_height *
                                   image_pixel_bytes(image));
    return (state->band.samples && (state->band.mask || !image->has_mask) && state->chunk) ||
           writer_fail_memory(writer);
}

static bool start_page(struct writer *writer)
{
    struct tiff_writing *state = writer->state;
    const struct image *image = &writer->image;
    if (writer->pages_written == 0 && !start_file(writer))
        return false;
    end_page(state);
    size_t count = tiff_plan_members(writer, writer->origin_page);
    state->members = calloc(count + 1, sizeof *state->members);
    if (!state->members)
        return writer_fail_memory(writer);
    for (size_t i = 0, first_byte = 0; i < count; i++) {
        struct tiff_plan plan = tiff_plan_member(writer, image, writer->origin_page, i);
        state->members[state->member_count++] = (struct member){plan, .first_byte = first_byte};
        first_byte += plan.layout.samples * sparsehist_type_size(image->type);
    }
    if (image->has_mask)
        state->members[state->member_count++].plan = tiff_plan_mask(&state->members->plan);
    for (size_t i = 0; i < state->member_count; i++) {
        if (!start_member(writer, &state->members[i]))
            return false;
    }
    return allocate_band(writer, &state->members->plan.layout);
}

/* Cuts a chunk out of the band. A tile is padded with zeros. */
static void fill_chunk(const struct writer *writer, const struct member *member, struct strip band,
                       uint32_t plane, size_t x)
{
    const struct tiff_writing *state = writer->state;
    const struct image *image = &writer->image;
    const struct tiff_layout *layout = &member->plan.layout;
    size_t row_bytes = tiff_chunk_row_bytes(layout);
    size_t pixels = least(layout->chunk_width, layout->width - x);
    size_t size = tiff_chunk_samples(layout) * sparsehist_type_size(image->type);
    bool is_mask = layout->photometric == PHOTOMETRIC_MASK;
    if (is_mask || pixels < layout->chunk_width || band.rows < layout->chunk_height)
        memset(state->chunk, 0, row_bytes * layout->chunk_height);
    for (size_t y = 0; y < band.rows; y++) {
        struct strip from = strip_part(image, band, y, 1);
        uint8_t *to = state->chunk + y * row_bytes;
        for (size_t i = 0; is_mask && i < pixels; i++)
            to[i / 8] |= (uint8_t)((from.mask[x + i] != 0) << (7 - i % 8));
        if (!is_mask)
            copy_strided(from.samples + x * image_pixel_bytes(image) + member->first_byte +
                             plane * size,
                         image_pixel_bytes(image), to, size, pixels, size);
    }
}

static bool write_chunk(struct writer *writer, const struct member *member, uint32_t plane,
                        uint64_t first_row, uint64_t column)
{
    struct tiff_writing *state = writer->state;
    const struct tiff_layout *layout = &member->plan.layout;
    uint32_t rows = layout->is_tiled
                        ? layout->chunk_height
                        : (uint32_t)least(layout->chunk_height, layout->height - first_row);
    struct bytes stored = {state->chunk, .size = rows * tiff_chunk_row_bytes(layout)};
    if (layout->compression != COMPRESSION_NONE) {
        if (!tiff_compress(writer, layout, state->format.is_big_endian, state->chunk, rows,
                           &state->stored))
            return false;
        stored = state->stored;
    } else if (state->format.is_big_endian != IS_BIG_ENDIAN) {
        swap_byte_order(stored.data, stored.size / (layout->bits / 8), layout->bits / 8);
    }
    uint64_t number = tiff_chunk_number(layout, plane, first_row / layout->chunk_height, column);
    member->sizes[number] = stored.size;
    member->offsets[number] = member->reserved ? member->reserved + plane * plane_bytes(layout) +
                                                     first_row * tiff_chunk_row_bytes(layout)
                                               : state->end;
    state->end += member->reserved ? 0 : stored.size;
    return output_write_at(writer->output, member->offsets[number], stored.data, stored.size);
}

static bool write_band(struct writer *writer, struct strip band, uint64_t first_row)
{
    const struct tiff_writing *state = writer->state;
    for (size_t i = 0; i < state->member_count; i++) {
        const struct member *member = &state->members[i];
        const struct tiff_layout *layout = &member->plan.layout;
        for (uint32_t plane = 0; plane < tiff_planes(layout); plane++) {
            for (uint64_t column = 0; column < tiff_chunks_across(layout); column++) {
                fill_chunk(writer, member, band, plane, column * layout->chunk_width);
                if (!write_chunk(writer, member, plane, first_row, column))
                    return false;
            }
        }
    }
    return true;
}

static bool write_tiff(struct writer *writer, struct strip strip)
{
    struct tiff_writing *state = writer->state;
    const struct image *image = &writer->image;
    struct strip *band = &state->band;
    uint32_t band_height = state->members->plan.layout.chunk_height;
    move_sample(image, strip, image->channels - 1, tiff_plan_alpha_sample(writer));
    for (uint64_t done = 0; done < strip.rows;) {
        struct strip part = strip_part(image, strip, done, band_height - band->rows);
        memcpy(band->samples + band->rows * image_row_bytes(image), part.samples,
               part.rows * image_row_bytes(image));
        if (band->mask)
            memcpy(band->mask + band->rows * image->width, part.mask, part.rows * image->width);
        band->rows += part.rows;
        done += part.rows;
        uint64_t end_row = writer->rows_written + done;
        if (band->rows < band_height && end_row < image->height)
            continue;
        if (!write_band(writer, *band, end_row - band->rows))
            return false;
        band->rows = 0;
    }
    return true;
}

static int by_order(const void *left, const void *right)
{
    const struct finished *a = left;
    const struct finished *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static void list_directories(const struct tiff_writing *state, struct bytes *list)
{
    const struct finished *directories = (const struct finished *)state->directories.data;
    size_t count = state->directories.size / sizeof *directories;
    bytes_free(list);
    for (size_t i = 0; i < count; i++)
        ifd_write(list, state->end, state->format, &directories[i].tags, i + 1 < count);
}

static bool finish_tiff(struct writer *writer)
{
    struct tiff_writing *state = writer->state;
    struct finished *directories = (struct finished *)state->directories.data;
    qsort(directories, state->directories.size / sizeof *directories, sizeof *directories,
          by_order);
    tiff_plan_stack_tags(writer, &directories->tags);
    state->end += state->end % 2;

    struct bytes list = {0};
    struct bytes header = {0};
    list_directories(state, &list);
    if (!state->format.is_bigtiff && state->end + list.size > UINT32_MAX) {
        state->format.is_bigtiff = true;
        list_directories(state, &list);
    }
    ifd_write_header(&header, state->format, state->end);
    bool is_done = ((!list.failed && !header.failed) || writer_fail_memory(writer)) &&
                   output_write_at(writer->output, state->end, list.data, list.size) &&
                   output_write_at(writer->output, 0, header.data, header.size);
    bytes_free(&list);
    bytes_free(&header);
    return is_done;
}

static void close_tiff(struct writer *writer)
{
    struct tiff_writing *state = writer->state;
    struct finished *directories = (struct finished *)state->directories.data;
    for (size_t i = 0; i < state->directories.size / sizeof *directories; i++)
        tags_free(&directories[i].tags);
    end_page(state);
    bytes_free(&state->directories);
    bytes_free(&state->stored);
}

const struct encoder tiff_encoder = {
    .state_size = sizeof(struct tiff_writing),
    .accepts = accepts,
    .start_page = start_page,
    .write = write_tiff,
    .finish = finish_tiff,
    .close = close_tiff,
};
