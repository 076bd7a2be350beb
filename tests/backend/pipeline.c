/* Every operation on a GPU against the CPU, with the samples, the mask and the result each on the
 * host or on the GPU, on a stream of the caller's, in batches and in tiny blocks.
 *
 *     pipeline-suite TRIALS MAX_PIXELS
 */
#include "random.h"
#include "resident.h"
#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TYPES 11

enum operation {
    EQUALIZE,
    STRETCH,
    MATCH,
    CLAHE,
    CLAHE_LIKE_OPENCV,
    JOINT,
    OPERATIONS
};

struct trial {
    enum operation operation;
    struct image source;
    struct image other; /* the destination or the second image; without memory to work in place */
    sparsehist_curve_options curve;
    sparsehist_clahe_options clahe;
    sparsehist_count_options count;
    sparsehist_range range;
};

struct outcome {
    sparsehist_status status;
    sparsehist_error error;
    double bits[MAX_CHANNELS];
};

static void compare(sparsehist_context *context, const struct trial *trial,
                    const sparsehist_view views[2], struct outcome *outcome)
{
    sparsehist_error *error = &outcome->error;
    sparsehist_histogram *sides[2] = {0};
    sparsehist_joint *joint = NULL;
    sparsehist_status status = SPARSEHIST_OK;
    for (unsigned side = 0; !status && side < 2; side++)
        status = sparsehist_count(context, &views[side], &trial->count, &sides[side], error);
    if (!status)
        status = sparsehist_joint_new(context, sides[0], sides[1], NULL, &joint, error);
    if (!status)
        status = sparsehist_joint_add(joint, &views[0], &views[1], error);
    outcome->status = status ? status : sparsehist_joint_finish(joint, outcome->bits, error);
    sparsehist_joint_free(joint);
    sparsehist_histogram_free(sides[0]);
    sparsehist_histogram_free(sides[1]);
}

static struct outcome run(sparsehist_context *context, const struct trial *trial,
                          const sparsehist_view views[2], const sparsehist_histogram *reference)
{
    struct outcome outcome = {0};
    sparsehist_error *error = &outcome.error;
    const sparsehist_curve_options *options = &trial->curve;
    sparsehist_clahe_options clahe = trial->clahe;
    clahe.range = &trial->range;
    if (trial->operation == JOINT)
        compare(context, trial, views, &outcome);
    else if (trial->operation == EQUALIZE)
        outcome.status = sparsehist_equalize(context, &views[0], &views[1], options, error);
    else if (trial->operation == STRETCH)
        outcome.status =
            sparsehist_stretch(context, &views[0], &views[1], clahe.range, options, error);
    else if (trial->operation == MATCH)
        outcome.status = sparsehist_match(context, &views[0], &views[1], reference, options, error);
    else
        outcome.status = sparsehist_clahe(context, &views[0], &views[1], &clahe, options, error);
    return outcome;
}

/* In any order and direction and with gaps, but aligned, as a GPU needs. */
static struct image aligned_image(sparsehist_view shape, uint64_t *random)
{
    int64_t bytes = (int64_t)sparsehist_type_size(shape.type);
    sparsehist_view narrow = shape;
    narrow.type = SPARSEHIST_U8;
    struct image image = image_new(narrow, one_in(random, 2), random);
    int64_t start = (uint8_t *)image.view.data - image.memory;
    free(image.memory);
    image.bytes *= (size_t)bytes;
    image.memory = calloc(image.bytes + 1, 1);
    if (!image.memory)
        exit(EXIT_FAILURE);
    sparsehist_view *view = &image.view;
    view->type = shape.type;
    view->data = image.memory + start * bytes;
    view->channel_stride *= bytes;
    view->x_stride *= bytes;
    view->y_stride *= bytes;
    view->page_stride *= bytes;
    return image;
}

static struct image filled_image(sparsehist_view shape, bool is_plain, uint64_t *random)
{
    struct image image = aligned_image(shape, random);
    image_fill(&image, random_below(random, PATTERNS), random);
    if (!is_plain && one_in(random, 3))
        choose_nodata(&image.view, random);
    if (!is_plain && one_in(random, 3))
        image_add_mask(&image, random);
    if (one_in(random, 2))
        image.view.flags |= SPARSEHIST_VIEW_KEEP_MASKED;
    return image;
}

static struct trial trial_new(uint64_t number, uint32_t max_pixels, uint64_t *random)
{
    struct trial trial = {number % OPERATIONS, .curve.size = sizeof trial.curve,
                          .clahe.size = sizeof trial.clahe, .count.size = sizeof trial.count};
    bool is_opencv = trial.operation == CLAHE_LIKE_OPENCV;
    sparsehist_type narrow = one_in(random, 8) ? SPARSEHIST_U16 : SPARSEHIST_U8;
    sparsehist_view shape =
        random_format(is_opencv ? narrow : SPARSEHIST_U8 + number % TYPES, random);
    choose_size(&shape, max_pixels, random);
    if (one_in(random, 2))
        shape.pages = 2 + random_below(random, 3);
    shape.flags |= is_opencv ? SPARSEHIST_VIEW_COUNT_TRANSPARENT : 0;
    trial.source = filled_image(shape, is_opencv, random);

    trial.curve.scope = random_below(random, 2);
    trial.curve.like = is_opencv ? SPARSEHIST_LIKE_OPENCV : SPARSEHIST_LIKE_NONE;
    trial.curve.color = is_opencv || one_in(random, 2) ? 0 : random_below(random, 6);
    if (one_in(random, 4))
        trial.curve.amount =
            (sparsehist_number){SPARSEHIST_NUMBER_FLOAT, .as.f = random_below(random, 8) / 7.0};
    if (!is_opencv) {
        trial.curve.clip = one_in(random, 3) ? 1 + random_below(random, 4) : 0;
        trial.curve.flags = one_in(random, 5) ? SPARSEHIST_CURVE_LINEAR : 0;
        trial.source.view.flags |= one_in(random, 5) ? SPARSEHIST_VIEW_LINEAR : 0;
        trial.source.view.flags |= one_in(random, 5) ? SPARSEHIST_VIEW_COUNT_NODATA : 0;
    }
    trial.clahe.columns = 1 + random_below(random, is_opencv ? 2 : 5);
    trial.clahe.rows = 1 + random_below(random, 3);
    trial.clahe.bins = is_opencv ? 0 : 1 + random_below(random, 40);
    trial.count.key = random_below(random, 4);
    if (!is_opencv && one_in(random, 2))
        shape.type = SPARSEHIST_U8 + random_below(random, TYPES);
    if (shape.type != trial.source.view.type)
        shape.white = 0;
    if (trial.operation == JOINT)
        trial.other = filled_image(shape, false, random);
    else if (!one_in(random, 4))
        trial.other = aligned_image(shape, random);
    trial.range = (sparsehist_range){.size = sizeof trial.range};
    if (!is_opencv && number / OPERATIONS % 3 == 0) {
        /* Ends that no integer type holds. */
        trial.range.kind = SPARSEHIST_RANGE_VALUES;
        trial.range.low = (sparsehist_number){SPARSEHIST_NUMBER_FLOAT, .as.f = -0.5};
        trial.range.high = (sparsehist_number){SPARSEHIST_NUMBER_FLOAT, .as.f = 1e9 + 0.5};
    }
    return trial;
}

static sparsehist_context *start(sparsehist_device device, sparsehist_algorithm algorithm,
                                 uint32_t block_pixels)
{
    sparsehist_context_options options = {sizeof options, device, .algorithm = algorithm,
                                          .block_pixels = block_pixels};
    sparsehist_context *context;
    sparsehist_error error;
    if (sparsehist_context_new(&options, &context, &error)) {
        printf("cannot start: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return context;
}

/* Its result is in `images`, which start as copies of the trial's. */
static struct outcome run_on_gpu(const struct trial *trial, struct image images[2],
                                 const sparsehist_histogram *reference, uint64_t *random)
{
    uint64_t pixels = pixel_count(&trial->source.view);
    uint32_t block_pixels =
        one_in(random, 3) ? 1 + (uint32_t)pixels / (1 + random_below(random, 5)) : 0;
    sparsehist_algorithm algorithm = one_in(random, 4) ? 1 + random_below(random, 2) : 0;
    sparsehist_context *context = start(SPARSEHIST_DEVICE_CUDA, algorithm, block_pixels);
    struct visit visit = visit_start(one_in(random, 3));
    sparsehist_context_set_stream(context, visit.stream);

    sparsehist_view views[2];
    for (unsigned i = 0; i < 2; i++) {
        bool mask_goes = one_in(random, 2);
        views[i] = images[i].memory ? visit_with(&visit, &images[i], !one_in(random, 3), mask_goes)
                                    : views[0];
    }
    struct outcome outcome = run(context, trial, views, reference);
    if (pixels > 0 && strcmp(sparsehist_context_report(context)->device, "cuda:0") != 0)
        outcome.status = SPARSEHIST_ERROR_DEVICE;
    visit_end(&visit);
    sparsehist_context_free(context);
    return outcome;
}

static bool have_same_bits(const struct outcome *a, const struct outcome *b)
{
    bool same = true;
    for (size_t i = 0; i < MAX_CHANNELS; i++)
        same &= a->bits[i] == b->bits[i] || (isnan(a->bits[i]) && isnan(b->bits[i]));
    return same;
}

/* Counts in `refused` a trial whose options do not suit its image, on both. */
static bool agrees(uint64_t number, uint32_t max_pixels, const sparsehist_histogram *reference,
                   uint64_t *refused)
{
    uint64_t random = number << 32;
    struct trial trial = trial_new(number, max_pixels, &random);
    bool in_place = !trial.other.memory;
    struct image copies[2] = {image_copy(&trial.source),
                              in_place ? trial.other : image_copy(&trial.other)};
    struct outcome found = run_on_gpu(&trial, copies, reference, &random);

    sparsehist_context *cpu = start(SPARSEHIST_DEVICE_CPU, SPARSEHIST_ALGORITHM_AUTO, 0);
    const sparsehist_view views[2] = {trial.source.view,
                                      in_place ? trial.source.view : trial.other.view};
    struct outcome expected = run(cpu, &trial, views, reference);
    sparsehist_context_free(cpu);

    *refused += expected.status != SPARSEHIST_OK;
    bool same = found.status == expected.status;
    if (same && expected.status)
        same = strcmp(found.error.message, expected.error.message) == 0;
    else if (same)
        same = have_same_bits(&found, &expected) &&
               memcmp(copies[0].memory, trial.source.memory, trial.source.bytes) == 0 &&
               (in_place || memcmp(copies[1].memory, trial.other.memory, trial.other.bytes) == 0);
    if (!same)
        printf("trial %" PRIu64 " differs, operation %d on %s; the GPU: '%s'; the CPU: '%s'\n",
               number, trial.operation, sparsehist_type_name(views->type), found.error.message,
               expected.error.message);
    image_free(&trial.source);
    image_free(&trial.other);
    image_free(&copies[0]);
    image_free(&copies[1]);
    return same;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: pipeline-suite TRIALS MAX_PIXELS\n", stderr);
        return 2;
    }
    uint64_t trials = strtoull(argv[1], NULL, 10);
    uint16_t tones[] = {3, 900, 900, 20000, 65535};
    sparsehist_view grey = {sizeof grey, SPARSEHIST_U16, .data = tones, .width = 5, .height = 1};
    sparsehist_histogram *reference;
    bool passed = sparsehist_count(NULL, &grey, NULL, &reference, NULL) == SPARSEHIST_OK;
    uint64_t refused = 0;
    for (uint64_t number = 0; passed && number < trials; number++)
        passed = agrees(number, (uint32_t)strtoul(argv[2], NULL, 10), reference, &refused);
    sparsehist_histogram_free(reference);
    if (passed)
        printf("%" PRIu64 " trials agree with the CPU, %" PRIu64 " of them in refusing\n", trials,
               refused);
    return passed && refused < trials / 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
