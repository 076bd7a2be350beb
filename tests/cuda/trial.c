#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROW_PADDING 5

static void give_up(const char *reason)
{
    fprintf(stderr, "cannot prepare a trial: %s\n", reason);
    exit(EXIT_FAILURE);
}

static uint8_t *zeroed(size_t bytes)
{
    uint8_t *memory = calloc(bytes + 1, 1);
    if (!memory)
        give_up("out of memory");
    return memory;
}

static uint64_t stir(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15 + 1;
    return digest ^ (digest >> 29);
}

static uint64_t stir_bytes(uint64_t digest, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        digest = stir(digest, ((const uint8_t *)bytes)[i]);
    return digest;
}

static uint64_t noise(uint64_t place)
{
    return stir(stir(stir(1, place), 2), 3);
}

static uint64_t digest_of_histogram(const sparsehist_histogram *histogram)
{
    uint64_t digest = 0;
    for (uint32_t s = 0; s < sparsehist_histogram_series_count(histogram); s++) {
        const sparsehist_series *series = sparsehist_histogram_series(histogram, s);
        digest = stir(stir(digest, series->distinct), series->total);
        for (uint64_t row = 0; row < series->distinct; row++) {
            digest = stir(digest, series->counts[row]);
            for (uint32_t part = 0; part < series->components; part++)
                digest = stir(digest, sparsehist_series_value(series, row, part).as.u);
        }
    }
    return digest;
}

static sparsehist_status count(const struct trial *trial, sparsehist_context *context,
                               uint64_t *digest, sparsehist_error *error)
{
    uint32_t last = trial->job.channels - 1;
    sparsehist_count_options options = {.size = sizeof options,
                                        .key = trial->job.key,
                                        .channels = &last,
                                        .channel_count = trial->job.last_channel_only};
    sparsehist_histogram *histogram;
    sparsehist_status status =
        sparsehist_count(context, &trial->image, &options, &histogram, error);
    if (status == SPARSEHIST_OK)
        *digest = digest_of_histogram(histogram);
    sparsehist_histogram_free(histogram);
    return status;
}

/* The digest covers the padding too, which must stay as it was. */
static sparsehist_status transform(const struct trial *trial, sparsehist_context *context,
                                   uint64_t *digest, sparsehist_error *error)
{
    uint32_t last = trial->job.channels - 1;
    sparsehist_curve_options options = {.size = sizeof options,
                                        .channels = &last,
                                        .channel_count = trial->job.last_channel_only,
                                        .scope = SPARSEHIST_SCOPE_PAGE};
    sparsehist_view result = trial->image;
    result.data = memset(zeroed(trial->image_bytes), 0xa5, trial->image_bytes);
    sparsehist_status status =
        trial->job.operation == CLAHE
            ? sparsehist_clahe(
                  context, &trial->image, &result,
                  &(sparsehist_clahe_options){sizeof(sparsehist_clahe_options), 16, 3, .rows = 2},
                  &options, error)
            : sparsehist_equalize(context, &trial->image, &result, &options, error);
    *digest = stir_bytes(0, result.data, trial->image_bytes);
    free(result.data);
    return status;
}

static sparsehist_status compare(const struct trial *trial, sparsehist_context *context,
                                 uint64_t *digest, sparsehist_error *error)
{
    sparsehist_view flipped = trial->image;
    flipped.data = (uint8_t *)flipped.data + flipped.y_stride * (int64_t)(flipped.height - 1);
    flipped.y_stride *= -1;
    flipped.mask = NULL;
    sparsehist_histogram *histogram;
    sparsehist_joint *joint = NULL;
    double *bits = (double *)(void *)zeroed(trial->job.channels * sizeof *bits);
    sparsehist_status status = sparsehist_count(context, &flipped, NULL, &histogram, error);
    if (!status)
        status = sparsehist_joint_new(context, histogram, histogram, NULL, &joint, error);
    if (!status)
        status = sparsehist_joint_add(joint, &trial->image, &flipped, error);
    if (!status)
        status = sparsehist_joint_finish(joint, bits, error);
    *digest = stir_bytes(0, bits, trial->job.channels * sizeof *bits);
    free(bits);
    sparsehist_joint_free(joint);
    sparsehist_histogram_free(histogram);
    return status;
}

static sparsehist_status run(const struct trial *trial, sparsehist_context *context,
                             uint64_t *digest, sparsehist_error *error)
{
    enum operation operation = trial->job.operation;
    return (operation == COUNT   ? count
            : operation == JOINT ? compare
                                 : transform)(trial, context, digest, error);
}

static void lay_out(struct trial *trial)
{
    sparsehist_view *image = &trial->image;
    uint64_t sample = sparsehist_type_size(image->type);
    uint64_t pixel = trial->job.planar ? sample : sample * image->channels;
    uint64_t row = pixel * image->width + ROW_PADDING;
    uint64_t plane = row * image->height;
    image->x_stride = (int64_t)pixel;
    image->y_stride = (int64_t)row;
    image->channel_stride = (int64_t)(trial->job.planar ? plane : sample);
    image->page_stride = (int64_t)(trial->job.planar ? plane * image->channels : plane);
    trial->image_bytes = (size_t)image->page_stride * image->pages;
}

static void fill_samples(const sparsehist_view *image, unsigned random_bits)
{
    uint64_t place = 0;
    for (uint64_t y = 0; y < image->height * image->pages; y++) {
        for (uint64_t x = 0; x < image->width; x++) {
            uint8_t *pixel = (uint8_t *)image->data + y / image->height * image->page_stride +
                             y % image->height * image->y_stride + x * image->x_stride;
            for (uint32_t c = 0; c < image->channels; c++) {
                uint64_t sample = noise(place++) >> (64 - random_bits);
                memcpy(pixel + c * image->channel_stride, &sample,
                       sparsehist_type_size(image->type));
            }
        }
    }
}

static const uint8_t *random_mask(uint64_t pixels)
{
    uint8_t *mask = zeroed(pixels);
    for (uint64_t i = 0; i < pixels; i++)
        mask[i] = noise(~i) % 4;
    return mask;
}

static uint64_t digest_on_cpu(const struct trial *trial)
{
    sparsehist_context_options options = {.size = sizeof options, .device = SPARSEHIST_DEVICE_CPU};
    sparsehist_context *cpu;
    sparsehist_error error;
    uint64_t digest = 0;
    if (sparsehist_context_new(&options, &cpu, &error) || run(trial, cpu, &digest, &error))
        give_up(error.message);
    sparsehist_context_free(cpu);
    return digest;
}

struct trial trial_new(const struct job *job, uint64_t width, uint64_t height)
{
    struct trial trial = {.job = *job,
                          .image = {.size = sizeof trial.image,
                                    .type = job->type,
                                    .channels = job->channels,
                                    .width = width,
                                    .height = height,
                                    .pages = job->pages ? job->pages : 1}};
    lay_out(&trial);
    trial.image.data = zeroed(trial.image_bytes);
    fill_samples(&trial.image, job->random_bits);
    if (job->masked)
        trial.image.mask = random_mask(width * height * trial.image.pages);
    trial.expected = digest_on_cpu(&trial);
    return trial;
}

void trial_free(struct trial *trial)
{
    free(trial->image.data);
    free((void *)trial->image.mask);
}

enum verdict trial_run(const struct trial *trial, sparsehist_context *context,
                       sparsehist_error *error)
{
    uint64_t digest = 0;
    if (run(trial, context, &digest, error) != SPARSEHIST_OK)
        return VERDICT_FAILED;
    return digest == trial->expected ? VERDICT_RIGHT : VERDICT_WRONG;
}

sparsehist_context *open_gpu(uint32_t index, sparsehist_algorithm algorithm,
                             sparsehist_error *error)
{
    sparsehist_context_options options = {.size = sizeof options,
                                          .device = SPARSEHIST_DEVICE_CUDA,
                                          .device_index = index,
                                          .algorithm = algorithm};
    sparsehist_context *context;
    return sparsehist_context_new(&options, &context, error) == SPARSEHIST_OK ? context : NULL;
}
