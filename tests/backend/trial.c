#include "trial.h"

#include "oracle.h"

#include "random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define TYPES 11
#define MAX_RUNNERS 16

struct trial {
    struct image source;
    struct image destination; /* without memory, to work in place */
    sparsehist_count_options count;
    sparsehist_curve_options curve;
    uint32_t counted[MAX_CHANNELS];
    uint32_t changed[MAX_CHANNELS];
};

static void describe(const struct trial *trial)
{
    const sparsehist_view *view = &trial->source.view;
    printf("  %s %" PRIu64 "x%" PRIu64 "x%" PRIu64 ", %u channels, alpha %d, model %d, flags %u, "
           "white %" PRIu64 ", nodata %Lg, %s mask\n",
           sparsehist_type_name(view->type), view->width, view->height, view->pages, view->channels,
           view->alpha, view->model, view->flags, view->white, value_of_number(view->nodata),
           view->mask ? "with" : "no");
    printf(
        "  strides %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "; key %d of %" PRIu64
        " channels; colour mode %d of %" PRIu64 " channels, to %s\n",
        view->channel_stride, view->x_stride, view->y_stride, view->page_stride, trial->count.key,
        trial->count.channel_count, trial->curve.color, trial->curve.channel_count,
        trial->destination.memory ? sparsehist_type_name(trial->destination.view.type) : "itself");
}

static bool finish(struct runners runners, struct trial *trial)
{
    struct runner able[MAX_RUNNERS];
    size_t count = 0;
    for (size_t i = 0; i < runners.count; i++) {
        if (pixel_count(&trial->source.view) <= runners.list[i].max_pixels)
            able[count++] = runners.list[i];
    }
    runners = (struct runners){able, count};
    trial->count.size = sizeof trial->count;
    trial->curve.size = sizeof trial->curve;
    const struct image *destination = trial->destination.memory ? &trial->destination : NULL;
    bool passed = count > 0 && check_count(runners, &trial->source, &trial->count) &&
                  check_equalize(runners, &trial->source, destination, &trial->curve);
    if (!passed)
        describe(trial);
    image_free(&trial->source);
    image_free(&trial->destination);
    return passed;
}

sparsehist_view random_format(sparsehist_type type, uint64_t *random)
{
    static const uint32_t colors[] = {1, 1, 1, 3, 3, 3, 3, 3, 3, 2, 4, 8};
    uint32_t color_count = colors[random_below(random, sizeof colors / sizeof *colors)];
    sparsehist_view view = {.type = type, .alpha = one_in(random, 3)};
    view.channels = color_count + view.alpha;
    if (color_count == 3 && one_in(random, 4))
        view.model = one_in(random, 3) ? SPARSEHIST_MODEL_BANDS : SPARSEHIST_MODEL_BGR;
    if (one_in(random, 4))
        view.flags = SPARSEHIST_VIEW_COUNT_TRANSPARENT;
    if (!is_float(type) && !is_signed(type) && one_in(random, 6))
        view.white = 1 + random_below(random, type == SPARSEHIST_U8 ? 255 : 4095);
    return view;
}

void choose_size(sparsehist_view *view, uint32_t max_pixels, uint64_t *random)
{
    uint32_t pixels = (uint32_t)pow(max_pixels, (1 + random_below(random, 1000)) / 1000.0);
    view->pages = pixels > 3 && one_in(random, 4) ? 2 + random_below(random, 2) : 1;
    pixels /= view->pages;
    view->height = one_in(random, 4) ? 1 : 1 + random_below(random, pixels < 30 ? pixels : 30);
    view->width = pixels / view->height;
    if (one_in(random, 40))
        *(one_in(random, 2) ? &view->width : &view->height) = 0;
}

void choose_nodata(sparsehist_view *view, uint64_t *random)
{
    static const double usual[] = {0, 0, 1, -1, 255, -9999, 0.5, 0.1, NAN};
    uint64_t pixels = pixel_count(view);
    if (pixels == 0 || one_in(random, 2)) {
        view->nodata.kind = SPARSEHIST_NUMBER_FLOAT;
        view->nodata.as.f = usual[random_below(random, sizeof usual / sizeof *usual)];
        return;
    }
    value found = value_load(view->type, sample_at(view, random_below(random, pixels), 0));
    view->nodata = number_of_value(view->type, found);
    uint64_t blank = random_below(random, pixels);
    for (uint32_t channel = 0; channel < color_channels(view); channel++)
        value_store(view->type, sample_at(view, blank, channel), found);
}

static uint32_t choose_channels(uint32_t available, uint32_t *chosen, uint64_t *random)
{
    uint32_t count = 0;
    for (uint32_t channel = 0; channel < available; channel++) {
        if (one_in(random, 2))
            chosen[count++] = channel;
    }
    return count;
}

static void choose_options(struct trial *trial, uint64_t *random)
{
    const sparsehist_view *view = &trial->source.view;
    trial->count.key = random_below(random, 4);
    trial->count.channels = trial->counted;
    bool takes_channels =
        trial->count.key == SPARSEHIST_KEY_CHANNELS || trial->count.key == SPARSEHIST_KEY_COLOR;
    if (takes_channels && one_in(random, 3))
        trial->count.channel_count = choose_channels(view->channels, trial->counted, random);
    trial->curve.color = random_below(random, 5);
    /* `tone` works in floats, so tests/cli/test_tone.py holds it to its formula, not to a byte. */
    if (!trial->curve.color && is_rgb(view) && !is_signed(view->type))
        trial->curve.color = SPARSEHIST_COLOR_VALUE;
    trial->curve.flags = SPARSEHIST_CURVE_NARROW_KEPT;
    trial->curve.channels = trial->changed;
    if (one_in(random, 6))
        trial->curve.channel_count = choose_channels(color_channels(view), trial->changed, random);
}

bool run_small_trial(struct runners runners, uint64_t number, uint32_t max_pixels)
{
    uint64_t random = number << 32;
    sparsehist_view shape = random_format(SPARSEHIST_U8 + number % TYPES, &random);
    choose_size(&shape, max_pixels, &random);
    bool packed = one_in(&random, 2);
    struct trial trial = {.source = image_new(shape, packed, &random)};
    sparsehist_view *view = &trial.source.view;
    image_fill(&trial.source, random_below(&random, PATTERNS), &random);
    if (one_in(&random, 3))
        choose_nodata(view, &random);
    if (one_in(&random, 4))
        image_add_mask(&trial.source, &random);
    if (one_in(&random, 2))
        view->flags |= SPARSEHIST_VIEW_KEEP_MASKED;
    choose_options(&trial, &random);

    if (!one_in(&random, 4)) {
        if (one_in(&random, 2))
            shape.type = SPARSEHIST_U8 + random_below(&random, TYPES);
        trial.destination = image_new(shape, packed, &random);
        int64_t *strides[] = {&view->channel_stride, &view->x_stride, &view->y_stride};
        if (one_in(&random, 10))
            *strides[random_below(&random, 3)] = 0;
    }
    return finish(runners, &trial);
}

static const struct large_kind {
    sparsehist_type type;
    uint32_t channels; /* the second or fourth is alpha */
    enum pattern pattern;
    sparsehist_key key;
    sparsehist_color color;
} large_kinds[] = {
    {SPARSEHIST_U8, 3, PATTERN_PHOTO, SPARSEHIST_KEY_COLOR, SPARSEHIST_COLOR_VALUE},
    {SPARSEHIST_F32, 1, PATTERN_NOISE, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_U16, 3, PATTERN_PHOTO, SPARSEHIST_KEY_COLOR, SPARSEHIST_COLOR_LUMA},
    {SPARSEHIST_U16, 1, PATTERN_NOISE, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_U8, 1, PATTERN_FLAT, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_I64, 1, PATTERN_CLUSTERS, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_U8, 3, PATTERN_FLAT, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_VALUE},
    {SPARSEHIST_U8, 4, PATTERN_PHOTO, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_CHANNELS},
    {SPARSEHIST_I8, 2, PATTERN_NOISE, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_F16, 1, PATTERN_NOISE, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_I16, 1, PATTERN_FLAT, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_I32, 1, PATTERN_OUTLIERS, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_U32, 1, PATTERN_FEW, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_F32, 3, PATTERN_PHOTO, SPARSEHIST_KEY_LUMA, SPARSEHIST_COLOR_VALUE},
    {SPARSEHIST_F64, 1, PATTERN_PHOTO, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_I32, 1, PATTERN_CLOSE, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
    {SPARSEHIST_F64, 2, PATTERN_CLOSE, SPARSEHIST_KEY_CHANNELS, SPARSEHIST_COLOR_AUTO},
};

size_t large_trial_count(void)
{
    return sizeof large_kinds / sizeof *large_kinds;
}

bool run_large_trial(struct runners runners, uint64_t number, uint32_t pixels)
{
    const struct large_kind *kind = &large_kinds[number % large_trial_count()];
    uint64_t random = ~number << 32;
    sparsehist_view shape = {.type = kind->type,
                             .channels = kind->channels,
                             .alpha = kind->channels % 2 == 0,
                             .width = 301 + random_below(&random, 3000),
                             .pages = 1};
    shape.height = pixels / shape.width + 1;
    /* The first round is packed and whole; later rounds are not. */
    bool plain = number < large_trial_count();
    struct trial trial = {.source = image_new(shape, plain, &random),
                          .count.key = kind->key,
                          .curve.color = kind->color};
    image_fill(&trial.source, plain ? kind->pattern : random_below(&random, PATTERNS), &random);
    if (!plain && one_in(&random, 2))
        image_add_mask(&trial.source, &random);
    if (!plain && one_in(&random, 2))
        choose_nodata(&trial.source.view, &random);
    return finish(runners, &trial);
}
