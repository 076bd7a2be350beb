/* The one driver:
 *
 *     image pass --> histogram --+--> curve --------------------+--> apply
 *                                +--> page pass --> tile curves -+
 */
#include "transform/transform.h"

#include "backend/dispatch.h"
#include "base/error.h"
#include "base/sized.h"
#include "curve/tiler.h"
#include "histogram/counter.h"
#include "histogram/percentile.h"
#include "transform/options.h"

#include <stdlib.h>

static bool needs_counts(const struct curve_spec *spec, const sparsehist_histogram *given)
{
    return !given && !range_is_fixed(&spec->range);
}

/* An integer output reserves a value for NaN only if there is any, which only the image tells. */
static bool needs_image_pass(const struct curve_spec *spec, const sparsehist_histogram *given)
{
    return needs_counts(spec, given) || (type_is_float(spec->format.type) &&
                                         !type_is_float(spec->output) && !spec->format.has_nan);
}

uint32_t transform_passes(const struct curve_spec *spec, const sparsehist_histogram *given)
{
    return needs_image_pass(spec, given) + (spec->kind->tiles != NULL) + 1;
}

/* ---- What it holds ---- */

static void set_histogram(struct image_state *image, const sparsehist_histogram *borrowed)
{
    sparsehist_histogram_free(image->own_histogram);
    image->own_histogram = NULL;
    image->histogram = borrowed;
}

static void drop_curves(sparsehist_transform *transform)
{
    sparsehist_counter_free(transform->counter);
    transform->counter = NULL;
    dispatch_release(transform->context, &transform->resident);
    for (uint32_t i = 0; i < transform->image_count; i++) {
        struct image_state *image = &transform->images[i];
        sparsehist_curve_free(image->own_curve);
        image->curve = image->own_curve = NULL;
    }
}

static void drop_tiler(struct image_state *image)
{
    sparsehist_tiler_free(image->tiler);
    image->tiler = NULL;
}

static void drop_all(sparsehist_transform *transform)
{
    drop_curves(transform);
    for (uint32_t i = 0; i < transform->image_count; i++) {
        drop_tiler(&transform->images[i]);
        set_histogram(&transform->images[i], transform->given);
    }
}

/* Every step that changes the transform ends here. */
static sparsehist_status conclude(sparsehist_transform *transform, sparsehist_error *error)
{
    const struct image_state *image = transform->images;
    transform->info.page_passes = transform->spec.kind->tiles != NULL;
    transform->info.output_type = transform->spec.output;
    transform->info.color = transform->spec.color;
    transform->info.nodata = sparsehist_curve_nodata(image->curve);
    transform->info.histogram = transform->keeps_counts ? image->histogram : transform->given;
    return error_forward(error, &transform->failure);
}

/* ---- From pass to pass. These leave a failure in the transform. ---- */

static void start_image_pass(sparsehist_transform *transform)
{
    const struct curve_spec *spec = &transform->spec;
    struct key_choice choice = curve_keys(spec);
    if (transform->given)
        choice = (struct key_choice){.channels.count = spec->format.color_channels};
    transform->pass = SPARSEHIST_PASS_IMAGE;
    transform->has_counts = needs_counts(spec, transform->given);
    counter_new(transform->context, &spec->format, &choice, transform->image_count,
                spec->kind->on_gpu && !spec->transfer && !transform->keeps_counts,
                &transform->counter, &transform->failure);
}

/* Not before it is needed, as the page's size may yet change. */
static void start_page_pass(sparsehist_transform *transform)
{
    for (uint32_t i = 0; !transform->failure.status && i < transform->image_count; i++) {
        struct image_state *image = &transform->images[i];
        transform->failed_image = i;
        if (!image->tiler)
            tiler_new(transform->context, &transform->spec, image->histogram, transform->page.width,
                      transform->page.height, &image->tiler, &transform->failure);
    }
}

/* Once every image has its histogram. */
static void build_curves(sparsehist_transform *transform)
{
    drop_curves(transform);
    transform->pass = transform->spec.kind->tiles ? SPARSEHIST_PASS_PAGE : SPARSEHIST_PASS_NONE;
    for (uint32_t i = 0;
         !transform->pass && !transform->failure.status && i < transform->image_count; i++) {
        struct image_state *image = &transform->images[i];
        transform->failed_image = i;
        curve_build(&transform->spec, image->histogram, &image->own_curve, &transform->failure);
        image->curve = image->own_curve;
        if (!transform->keeps_counts)
            set_histogram(image, transform->given);
    }
}

static void start(sparsehist_transform *transform)
{
    drop_all(transform);
    transform->has_counts = transform->is_empty = false;
    transform->info.image_passes = needs_image_pass(&transform->spec, transform->given);
    if (transform->info.image_passes)
        start_image_pass(transform);
    else
        build_curves(transform);
}

/* `counted` is the result of the image pass, and `own` is that or NULL. */
static void accept(sparsehist_transform *transform, struct image_state *image,
                   const sparsehist_histogram *counted, sparsehist_histogram *own)
{
    struct format *format = &transform->spec.format;
    if (transform->given) {
        format->has_nan |= counted && histogram_saw_nan(counted, format->color_channels);
        sparsehist_histogram_free(own);
    } else {
        image->histogram = counted;
        image->own_histogram = own;
        transform->is_empty = transform->has_counts && counted;
        for (uint32_t i = 0; transform->is_empty && i < counted->series_count; i++)
            transform->is_empty = counted->series[i].hist.total == 0;
    }
}

static void end_image_pass_on_host(sparsehist_transform *transform)
{
    for (uint32_t i = 0; !transform->failure.status && i < transform->image_count; i++) {
        sparsehist_histogram *counted = NULL;
        counter_finish_page(transform->counter, i, &counted, &transform->failure);
        accept(transform, &transform->images[i], counted, counted);
    }
    build_curves(transform);
}

static void end_image_pass(sparsehist_transform *transform)
{
    struct image_state *first = transform->images;
    curve_build_on_gpu(transform->context, &transform->spec, transform->counter,
                       transform->image_count, &first->own_curve, &transform->resident,
                       &transform->failure);
    if (!transform->resident) {
        end_image_pass_on_host(transform);
        return;
    }
    for (uint32_t i = 0; i < transform->image_count; i++)
        transform->images[i].curve = first->own_curve;
    transform->pass = SPARSEHIST_PASS_NONE;
}

/* Counts that are kept go to a second tiler, which may be of another size. */
static sparsehist_tiler *copy_tiler(sparsehist_transform *transform,
                                    const struct image_state *image)
{
    struct curve_spec spec = transform->spec;
    sparsehist_error *failure = &transform->failure;
    uint64_t width = transform->output_size[0];
    uint64_t height = transform->output_size[1];
    if ((width != transform->page.width || height != transform->page.height) &&
        !tile_grid_for(&spec, transform->page.width, transform->page.height, &spec.grid, failure)) {
        /* A thumbnail with fewer pixels than tiles would get another grid. */
        spec.clahe.columns = spec.grid.x.tiles;
        spec.clahe.rows = spec.grid.y.tiles;
        width = max_u64(width, spec.clahe.columns);
        height = max_u64(height, spec.clahe.rows);
    }
    sparsehist_tiler *copy = NULL;
    if (!tiler_new(transform->context, &spec, image->histogram, width, height, &copy, failure))
        sparsehist_tiler_merge(copy, image->tiler, failure);
    return copy;
}

static void end_page_pass(sparsehist_transform *transform)
{
    start_page_pass(transform);
    drop_curves(transform);
    for (uint32_t i = 0; !transform->failure.status && i < transform->image_count; i++) {
        struct image_state *image = &transform->images[i];
        sparsehist_tiler *tiler =
            transform->keeps_counts ? copy_tiler(transform, image) : image->tiler;
        if (!transform->failure.status)
            sparsehist_tiler_finish(tiler, &image->own_curve, &transform->failure);
        image->curve = image->own_curve;
        image->tiler = transform->keeps_counts ? image->tiler : NULL;
        sparsehist_tiler_free(tiler);
        if (transform->is_last_page)
            set_histogram(image, transform->given);
    }
    transform->pass = SPARSEHIST_PASS_NONE;
}

/* ---- Making and freeing ---- */

static sparsehist_status check_page(const struct curve_spec *spec, uint64_t width, uint64_t height,
                                    sparsehist_error *error)
{
    struct tile_grid grid;
    return spec->kind->tiles ? tile_grid_for(spec, width, height, &grid, error) : SPARSEHIST_OK;
}

/* It has yet to start. The spec is borrowed. */
static sparsehist_status allocate(sparsehist_context *context, const struct curve_spec *spec,
                                  const sparsehist_view *page, const sparsehist_histogram *given,
                                  uint32_t images, sparsehist_transform **transform,
                                  sparsehist_error *error)
{
    sparsehist_status status = check_page(spec, page->width, page->height, error);
    if (status)
        return status;
    sparsehist_transform *made = calloc(1, sizeof *made + images * sizeof *made->images);
    *transform = made;
    if (!made)
        return FAIL_MEMORY(error);
    *made = (sparsehist_transform){
        context,        .output_size = {page->width, page->height}, .spec = *spec,
        .given = given, .fork_lock = PTHREAD_MUTEX_INITIALIZER,     .image_count = images};
    made->spec.own_channels = NULL;
    made->spec.own_reference = NULL;
    (void)SIZED_READ(sparsehist_view, mask_memory, page, &made->page, NULL);
    made->page.size = sizeof made->page;
    return context_or_default(&made->context, &made->own_context, error);
}

static sparsehist_status hand_over(sparsehist_status status, sparsehist_transform **transform,
                                   sparsehist_error *error)
{
    status = status ? status : conclude(*transform, error);
    if (status) {
        sparsehist_transform_free(*transform);
        *transform = NULL;
    }
    return status;
}

sparsehist_status transform_new(sparsehist_context *context, const struct curve_spec *spec,
                                const sparsehist_view *page, const sparsehist_histogram *given,
                                uint32_t images, sparsehist_transform **transform,
                                sparsehist_error *error)
{
    *transform = NULL;
    sparsehist_status status = allocate(context, spec, page, given, images, transform, error);
    if (!status)
        start(*transform);
    return hand_over(status, transform, error);
}

sparsehist_status sparsehist_transform_new(sparsehist_context *context, const sparsehist_view *page,
                                           const sparsehist_transform_options *options,
                                           sparsehist_transform **transform,
                                           sparsehist_error *error)
{
    if (!transform)
        return FAIL_ARGUMENT(error, "the place for the transform is NULL");
    *transform = NULL;
    sparsehist_transform_options given;
    struct curve_spec spec = {0};
    sparsehist_status status = transform_options_read(options, &given, error);
    if (!status)
        status = curve_spec_read(&given, page, &spec, error);
    if (!status)
        status = allocate(context, &spec, page, given.histogram, 1, transform, error);
    if (status) {
        curve_spec_free(&spec);
    } else {
        (*transform)->spec = spec;
        (*transform)->keeps_counts = given.flags & SPARSEHIST_TRANSFORM_KEEP_COUNTS;
        start(*transform);
    }
    return hand_over(status, transform, error);
}

void sparsehist_transform_free(sparsehist_transform *transform)
{
    if (!transform)
        return;
    drop_all(transform);
    curve_spec_free(&transform->spec);
    sparsehist_context_free(transform->own_context);
    free(transform);
}

const sparsehist_transform_info *
sparsehist_transform_describe(const sparsehist_transform *transform)
{
    return transform ? &transform->info : NULL;
}

sparsehist_pass sparsehist_transform_next_pass(const sparsehist_transform *transform)
{
    return transform && !transform->failure.status ? transform->pass : SPARSEHIST_PASS_NONE;
}

/* ---- The loop ---- */

static sparsehist_status check(const sparsehist_transform *transform, sparsehist_error *error)
{
    return transform ? error_forward(error, &transform->failure)
                     : FAIL_ARGUMENT(error, "the transform is NULL");
}

static sparsehist_status expect_pass(const sparsehist_transform *transform, sparsehist_error *error)
{
    sparsehist_status status = check(transform, error);
    return status || transform->pass ? status
                                     : FAIL_ARGUMENT(error, "the transform needs no more passes");
}

sparsehist_status sparsehist_transform_add(sparsehist_transform *transform,
                                           const sparsehist_view *block, uint64_t x, uint64_t y,
                                           sparsehist_error *error)
{
    sparsehist_status status = expect_pass(transform, error);
    if (status)
        return status;
    if (transform->pass == SPARSEHIST_PASS_IMAGE)
        return (transform->has_counts ? sparsehist_counter_add
                                      : counter_look_for_nan)(transform->counter, block, error);
    start_page_pass(transform);
    status = check(transform, error);
    return status ? status : sparsehist_tiler_add(transform->images->tiler, block, x, y, error);
}

sparsehist_status transform_add_block(sparsehist_transform *transform, const struct block *block,
                                      sparsehist_error *error)
{
    if (transform->pass == SPARSEHIST_PASS_IMAGE)
        return counter_add_block(transform->counter, block, error);
    start_page_pass(transform);
    sparsehist_tiler *tilers[BLOCK_MAX_PAGES] = {0};
    for (uint32_t i = 0; i < transform->image_count; i++)
        tilers[i] = transform->images[i].tiler;
    sparsehist_status status = check(transform, error);
    return status ? status : tilers_add_block(tilers, block, error);
}

sparsehist_status sparsehist_transform_end_pass(sparsehist_transform *transform,
                                                sparsehist_error *error)
{
    sparsehist_status status = expect_pass(transform, error);
    if (status)
        return status;
    if (transform->pass == SPARSEHIST_PASS_IMAGE)
        end_image_pass(transform);
    else
        end_page_pass(transform);
    return conclude(transform, error);
}

sparsehist_status sparsehist_transform_apply(sparsehist_transform *transform,
                                             const sparsehist_view *source,
                                             const sparsehist_view *destination, uint64_t x,
                                             uint64_t y, sparsehist_error *error)
{
    sparsehist_status status = check(transform, error);
    if (!status && transform->pass)
        return FAIL_ARGUMENT(error, "the transform needs another pass before it applies");
    return status ? status
                  : curve_apply(transform->context, transform->images->curve, transform->resident,
                                source, destination, x, y, error);
}

sparsehist_status transform_apply_block(sparsehist_transform *transform, const struct block *block,
                                        sparsehist_error *error)
{
    const struct mapping *mappings[BLOCK_MAX_PAGES];
    for (uint32_t i = 0; i < transform->image_count; i++)
        mappings[i] = &transform->images[i].curve->mapping;
    return dispatch_apply(transform->context, (struct curve_handle){mappings, transform->resident},
                          block, 0, error);
}

sparsehist_status sparsehist_transform_is_empty(sparsehist_transform *transform, int *is_empty,
                                                sparsehist_error *error)
{
    if (!transform || !is_empty)
        return FAIL_ARGUMENT(error, "the transform or the place for the answer is NULL");
    if (transform->resident && !transform->failure.status)
        end_image_pass_on_host(transform);
    *is_empty = transform->is_empty;
    return check(transform, error);
}

sparsehist_status sparsehist_transform_start_page(sparsehist_transform *transform, uint64_t width,
                                                  uint64_t height, sparsehist_error *error)
{
    sparsehist_status status = check(transform, error);
    if (!status)
        status = check_page(&transform->spec, width, height, error);
    if (status)
        return status;
    transform->page.width = transform->output_size[0] = width;
    transform->page.height = transform->output_size[1] = height;
    if (transform->spec.kind->tiles && transform->pass != SPARSEHIST_PASS_IMAGE) {
        drop_tiler(transform->images);
        build_curves(transform);
    }
    return conclude(transform, error);
}

/* ---- Threads and processes ---- */

sparsehist_status sparsehist_transform_fork(sparsehist_transform *transform,
                                            sparsehist_context *context,
                                            sparsehist_transform **fork, sparsehist_error *error)
{
    if (fork)
        *fork = NULL;
    if (!transform || !fork)
        return FAIL_ARGUMENT(error, "the transform or the place for its fork is NULL");
    /* Another context cannot reach what is resident in this one. */
    pthread_mutex_lock(&transform->fork_lock);
    if (transform->resident && !transform->failure.status)
        end_image_pass_on_host(transform);
    sparsehist_status status = check(transform, error);
    pthread_mutex_unlock(&transform->fork_lock);
    if (!status)
        status =
            allocate(context, &transform->spec, &transform->page, transform->given, 1, fork, error);
    if (!status) {
        sparsehist_transform *made = *fork;
        memcpy(made->output_size, transform->output_size, sizeof made->output_size);
        made->keeps_counts = transform->keeps_counts;
        made->has_counts = transform->has_counts;
        made->is_empty = transform->is_empty;
        made->pass = transform->pass;
        made->info = transform->info;
        made->images[0] =
            (struct image_state){transform->images->histogram, .curve = transform->images->curve};
        if (made->pass == SPARSEHIST_PASS_IMAGE)
            start_image_pass(made);
    }
    return hand_over(status, fork, error);
}

static bool count_alike(const struct curve_spec *a, const struct curve_spec *b)
{
    struct key_choice one = curve_keys(a);
    struct key_choice other = curve_keys(b);
    bool are_alike =
        one.key == other.key && one.transfer == other.transfer &&
        (one.for_color == SPARSEHIST_COLOR_TONE) == (other.for_color == SPARSEHIST_COLOR_TONE) &&
        one.channels.count == other.channels.count && !format_expect(&a->format, &b->format, NULL);
    for (uint32_t i = 0; are_alike && i < one.channels.count; i++)
        are_alike = selection_channel(one.channels, i) == selection_channel(other.channels, i);
    return are_alike;
}

sparsehist_status sparsehist_transform_merge(sparsehist_transform *transform,
                                             sparsehist_transform *fork, sparsehist_error *error)
{
    sparsehist_status status = expect_pass(transform, error);
    if (!status)
        status = expect_pass(fork, error);
    if (status)
        return status;
    if (fork == transform || fork->pass != transform->pass || fork->given != transform->given ||
        !count_alike(&fork->spec, &transform->spec))
        return FAIL_MISMATCH(error, "the other transform is not a fork in the same pass");
    if (transform->pass == SPARSEHIST_PASS_IMAGE) {
        counter_merge(transform->counter, fork->counter, &transform->failure);
    } else if (fork->images->tiler) {
        start_page_pass(transform);
        if (!transform->failure.status)
            sparsehist_tiler_merge(transform->images->tiler, fork->images->tiler,
                                   &transform->failure);
        drop_tiler(fork->images);
    }
    return check(transform, error);
}

static sparsehist_status expect_image_pass(const sparsehist_transform *transform,
                                           const void *histogram, sparsehist_error *error)
{
    sparsehist_status status = histogram
                                   ? check(transform, error)
                                   : FAIL_ARGUMENT(error, "the histogram or its place is NULL");
    return status || transform->pass == SPARSEHIST_PASS_IMAGE
               ? status
               : FAIL_ARGUMENT(error, "the transform is not in a pass over the image");
}

sparsehist_status sparsehist_transform_take_histogram(sparsehist_transform *transform,
                                                      sparsehist_histogram **histogram,
                                                      sparsehist_error *error)
{
    if (histogram)
        *histogram = NULL;
    sparsehist_status status = expect_image_pass(transform, histogram, error);
    return status ? status : sparsehist_counter_finish(transform->counter, histogram, error);
}

sparsehist_status sparsehist_transform_use_histogram(sparsehist_transform *transform,
                                                     const sparsehist_histogram *sum,
                                                     sparsehist_error *error)
{
    sparsehist_status status = expect_image_pass(transform, sum, error);
    if (status)
        return status;
    accept(transform, transform->images, sum, NULL);
    build_curves(transform);
    return conclude(transform, error);
}

/* ---- Sliders and previews ---- */

/* Builds the curves again, with the kept counts of the tiles if they still hold. */
static void rebuild(sparsehist_transform *transform)
{
    struct image_state *image = transform->images;
    if (transform->pass)
        drop_tiler(image);
    sparsehist_tiler *counted = image->tiler;
    image->tiler = NULL;
    build_curves(transform);
    if (transform->pass && counted)
        start_page_pass(transform);
    if (image->tiler && tilers_are_alike(image->tiler, counted) &&
        !sparsehist_tiler_merge(image->tiler, counted, &transform->failure))
        end_page_pass(transform);
    sparsehist_tiler_free(counted);
}

static bool differ_only_in_amount(const struct curve_spec *a, const struct curve_spec *b)
{
    return a->kind == b->kind && a->color == b->color && a->output == b->output &&
           a->compat == b->compat && a->transfer == b->transfer && a->reference == b->reference &&
           !a->channels.listed && !b->channels.listed && a->range.kind == b->range.kind &&
           a->range.low.kind == b->range.low.kind && a->range.low.as.u == b->range.low.as.u &&
           a->range.high.kind == b->range.high.kind && a->range.high.as.u == b->range.high.as.u &&
           a->clahe.bins == b->clahe.bins && a->clahe.columns == b->clahe.columns &&
           a->clahe.rows == b->clahe.rows && a->clahe.clip == b->clahe.clip;
}

/* Whether the pass over the image, if `spec` takes one, has been done for it too. */
static bool image_pass_holds(const sparsehist_transform *transform, const struct curve_spec *spec)
{
    const sparsehist_histogram *given = transform->given;
    if (transform->pass == SPARSEHIST_PASS_IMAGE || !count_alike(spec, &transform->spec))
        return false;
    if (!needs_image_pass(spec, given))
        return true;
    return transform->info.image_passes && transform->images->histogram &&
           (transform->has_counts || !needs_counts(spec, given));
}

sparsehist_status sparsehist_transform_update(sparsehist_transform *transform,
                                              const sparsehist_transform_options *options,
                                              sparsehist_error *error)
{
    sparsehist_transform_options given;
    struct curve_spec spec = {0};
    sparsehist_status status = check(transform, error);
    if (!status)
        status = transform_options_read(options, &given, error);
    if (!status)
        status = curve_spec_read(&given, &transform->page, &spec, error);
    if (!status)
        status = check_page(&spec, transform->page.width, transform->page.height, error);
    if (status) {
        curve_spec_free(&spec);
        return status;
    }
    bool keeps_counts = given.flags & SPARSEHIST_TRANSFORM_KEEP_COUNTS;
    if (transform->images->own_curve && !transform->resident &&
        given.histogram == transform->given && keeps_counts == transform->keeps_counts &&
        differ_only_in_amount(&spec, &transform->spec)) {
        curve_set_amount(transform->images->own_curve, transform->spec.amount = spec.amount);
        curve_spec_free(&spec);
        return SPARSEHIST_OK;
    }
    bool holds = given.histogram == transform->given && image_pass_holds(transform, &spec);
    if (holds)
        spec.format.has_nan = transform->spec.format.has_nan;
    /* Linked tiles do not tell which channels they counted. */
    if (spec.channels.listed || transform->spec.channels.listed)
        drop_tiler(transform->images);
    curve_spec_free(&transform->spec);
    transform->spec = spec;
    transform->given = given.histogram;
    transform->keeps_counts = keeps_counts;
    if (holds)
        rebuild(transform);
    else
        start(transform);
    return conclude(transform, error);
}

sparsehist_status sparsehist_transform_resize(sparsehist_transform *transform, uint64_t width,
                                              uint64_t height, sparsehist_error *error)
{
    sparsehist_status status = check(transform, error);
    if (status || (width == transform->output_size[0] && height == transform->output_size[1]))
        return status;
    bool has_tiles = transform->spec.kind->tiles;
    if (has_tiles && !(transform->keeps_counts && (transform->pass || transform->images->tiler)))
        return FAIL_ARGUMENT(error, "only a transform that has kept its own counts can be resized");
    transform->output_size[0] = width;
    transform->output_size[1] = height;
    if (has_tiles && !transform->pass)
        end_page_pass(transform);
    return conclude(transform, error);
}
