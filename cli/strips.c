#include "strips.h"

#include "buffer.h"
#include "convert.h"
#include "memory_limit.h"

enum {
    /* Enough to repay starting threads or a transfer to the GPU. */
    STRIP_BYTES = 8 << 20,
    /* Decoding twice costs more than this much memory does, and no more is taken unasked. */
    MOST_KEPT = 96 << 20
};

/* With the page's mask. */
static uint64_t row_bytes(const struct image *image)
{
    return saturating_sum(image_row_bytes(image), image->has_mask ? image->width : 0);
}

uint64_t strips_step(const struct pipeline *pipeline, const struct image *image)
{
    uint64_t bytes = min_u64(STRIP_BYTES, pipeline->memory_limit / 8);
    return min_u64(max_u64(bytes / max_u64(row_bytes(image), 1), 1), image->height);
}

struct needs {
    uint64_t round; /* the pixels of the largest */
    uint64_t strip;
    uint64_t output;  /* a strip of it */
    bool has_several; /* strips in a page */
};

static struct needs measure(const struct pipeline *pipeline, sparsehist_type output_type)
{
    const struct source *source = &pipeline->source;
    struct needs needs = {0};
    FOR_PAGES (page, source, 0, source->end) {
        struct image image = source_image(source, page);
        image.height = source_rows(source, page);
        uint64_t bytes = saturating_product(row_bytes(&image), image.height);
        needs.round = pipeline->options->scope == SCOPE_PAGE ? max_u64(needs.round, bytes)
                                                             : saturating_sum(needs.round, bytes);
        needs.strip = max_u64(needs.strip,
                              saturating_product(row_bytes(&image), strips_step(pipeline, &image)));
        needs.has_several |= strips_step(pipeline, &image) < image.height;
        image.type = output_type ? output_type : image.type;
        if (pipeline->divides_alpha || pipeline->is_read_twice)
            needs.output = max_u64(
                needs.output, saturating_product(row_bytes(&image), strips_step(pipeline, &image)));
    }
    return needs;
}

bool strips_plan(struct pipeline *pipeline, sparsehist_type output_type)
{
    struct source *source = &pipeline->source;
    struct needs needs = measure(pipeline, output_type);
    uint64_t limit = pipeline->memory_limit;
    uint64_t beside = saturating_sum(needs.output, source->reader.working_bytes);
    uint64_t needed = saturating_sum(needs.strip, beside);
    if (needed > limit)
        return reader_fail(&source->reader,
                           "the image needs %s of memory, and the limit is %s; raise --max-memory",
                           size_as_text(needed).text, size_as_text(limit).text);
    uint64_t allowance = pipeline->options->max_memory ? limit / 2 : min_u64(MOST_KEPT, limit / 2);
    pipeline->keeps_pixels =
        pipeline->is_read_twice && saturating_sum(needs.round, beside) <= allowance;
    if (pipeline->is_read_twice && !pipeline->keeps_pixels && !input_make_seekable(&source->input))
        return false;
    input_stop_recording(&source->input);
    pipeline->overlaps =
        needs.has_several && worker_threads(pipeline->worker) > 1 && needed <= limit / 2;
    uint64_t bytes = pipeline->keeps_pixels ? needs.round : needs.strip << pipeline->overlaps;
    pipeline->memory = bytes + beside + pipeline->overlaps * needs.output;
    worker_take_memory(pipeline->worker, pipeline->memory);
    pipeline->pixels = buffer_allocate(bytes);
    return pipeline->pixels || reader_fail_memory(&source->reader);
}

static bool is_in_memory(const struct strips *strips)
{
    return strips->is_second_pass && strips->pipeline->keeps_pixels;
}

bool strips_start_page(struct strips *strips, uint64_t page)
{
    struct pipeline *pipeline = strips->pipeline;
    const struct image *image = &strips->image;
    strips->image = source_image(&pipeline->source, page);
    strips->rows = source_rows(&pipeline->source, page);
    strips->step = strips_step(pipeline, image);
    strips->next_row = strips->room_used = 0;
    /* Each strip's histograms have to be merged. That costs little at 8 bits, something for each
     * channel at 16, and for wider keys more than sorting them in one piece. */
    size_t sample_size = sparsehist_type_size(image->type);
    if (pipeline->keeps_pixels && !strips->is_second_pass && sample_size > 1)
        strips->step = sample_size > 2 ? strips->rows : strips->step * image->channels;
    uint64_t rows = pipeline->keeps_pixels
                        ? strips->rows
                        : min_u64(strips->step << pipeline->overlaps, strips->rows);
    uint8_t *room = pipeline->pixels + strips->kept_bytes;
    strips->room =
        (struct strip){room, image->has_mask ? room + rows * image_row_bytes(image) : NULL, rows};
    strips->kept_bytes += pipeline->keeps_pixels ? rows * row_bytes(image) : 0;
    return rows == 0 || is_in_memory(strips) || reader_start_page(&pipeline->source.reader, page);
}

static void tell_progress(const struct strips *strips, uint64_t rows)
{
    const struct pipeline *pipeline = strips->pipeline;
    unsigned passes = pipeline->passes ? pipeline->passes : 1U + pipeline->is_read_twice;
    uint64_t pixels = rows * strips->image.width;
    worker_tell_progress(pipeline->worker,
                         (double)pixels / (double)pipeline->source.pixels / passes,
                         pixels / passes);
}

bool strips_next(struct strips *strips, struct strip *strip)
{
    struct pipeline *pipeline = strips->pipeline;
    if (strips->next_row == strips->rows)
        return false;
    uint64_t rows = min_u64(strips->step, strips->rows - strips->next_row);
    if (strips->room_used + rows > strips->room.rows)
        strips->room_used = 0;
    *strip = strip_part(&strips->image, strips->room, strips->room_used, rows);
    strips->room_used += rows;
    strips->next_row += strip->rows;
    tell_progress(strips, strip->rows);
    if (is_in_memory(strips))
        return true;
    if (!reader_read(&pipeline->source.reader, *strip))
        return false;
    if (pipeline->divides_alpha && strips->image.is_premultiplied)
        divide_by_alpha(&strips->image, *strip, pipeline->divided_channels);
    stopwatch_lap(&pipeline->stopwatch, STAGE_READ);
    return true;
}

sparsehist_view strips_view(const struct strips *strips, struct strip strip)
{
    sparsehist_view view = source_format(&strips->pipeline->source, &strips->image);
    view.data = strip.samples;
    view.width = strips->image.width;
    view.height = strip.rows;
    view.mask = strips->pipeline->options->counts_transparent ? NULL : strip.mask;
    view.flags |= SPARSEHIST_VIEW_KEEP_MASKED;
    return view;
}

bool strips_start_counting(struct strips *strips, uint64_t page)
{
    struct pipeline *pipeline = strips->pipeline;
    return strips_start_page(strips, page) && (!pipeline->options->mask || strips->rows == 0 ||
                                               mask_start_page(&pipeline->mask, page));
}

bool strips_next_to_count(struct strips *strips, sparsehist_view *view)
{
    struct pipeline *pipeline = strips->pipeline;
    struct strip strip;
    if (!strips_next(strips, &strip))
        return false;
    *view = strips_view(strips, strip);
    if (!pipeline->options->mask)
        return true;
    bool is_read = mask_read(&pipeline->mask, strip.rows, view->mask);
    view->mask = pipeline->mask.marks.data;
    return is_read;
}
