/* A seeded image and one job on it, to be run on any context and compared with the CPU. */
#ifndef SPARSEHIST_TESTS_CUDA_TRIAL_H
#define SPARSEHIST_TESTS_CUDA_TRIAL_H

#include <sparsehist.h>
#include <stdbool.h>

enum operation {
    COUNT,
    EQUALIZE,
    CLAHE,
    JOINT, /* of the image with itself upside down */
};

struct job {
    const char *name;
    sparsehist_type type;
    uint32_t channels;
    unsigned random_bits; /* the lowest of each sample; the others are zero */
    sparsehist_key key;
    sparsehist_algorithm algorithm;
    bool masked;
    bool planar;
    bool last_channel_only;
    enum operation operation;
    uint32_t pages; /* of a batch; 0 for one image */
};

struct trial {
    struct job job;
    sparsehist_view image; /* its rows are padded */
    size_t image_bytes;
    uint64_t expected; /* a digest of the CPU's result */
};

/* Exits if the image cannot be made or the CPU fails on it. */
struct trial trial_new(const struct job *job, uint64_t width, uint64_t height);
void trial_free(struct trial *trial);

enum verdict {
    VERDICT_RIGHT,
    VERDICT_WRONG,
    VERDICT_FAILED, /* see the error */
};

enum verdict trial_run(const struct trial *trial, sparsehist_context *context,
                       sparsehist_error *error);

/* A context on a GPU, or NULL. */
sparsehist_context *open_gpu(uint32_t index, sparsehist_algorithm algorithm,
                             sparsehist_error *error);

#endif
