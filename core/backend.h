/* What a back end provides. Arguments arrive checked, and cut into blocks. */
#ifndef SPARSEHIST_BACKEND_H
#define SPARSEHIST_BACKEND_H

#include "plan.h"
#include "rules/key.h"
#include "rules/map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps a block's counts within 32 bits and its sizes within an int. */
#define BLOCK_MAX_PIXELS ((uint32_t)1 << 26)

/* Where a block's samples, or its mask's bytes, lie in host memory. Strides are in bytes, may be
 * negative or zero, and promise no alignment. */
struct raster {
    uint8_t *data;
    int64_t x_stride;
    int64_t y_stride;
    int64_t channel_stride;
};

/* From 1 to BLOCK_MAX_PIXELS pixels. Packed rows arrive joined into one. */
struct block {
    uint32_t width;
    uint32_t height;
    uint32_t channels;
    uint64_t x; /* of its first pixel in the page, if the mapping has tiles */
    uint64_t y;
    struct raster source;
    struct raster mask;        /* where 0, a pixel is not counted or mapped; data may be NULL */
    struct raster destination; /* mapping: the source itself, or apart from it */
};

/* One series of a histogram: ascending keys and their counts, in two arrays from malloc(). Both
 * may be NULL if `distinct` is 0. */
struct tally {
    uint64_t *keys;
    uint64_t *counts;
    uint64_t distinct;
    uint64_t total;
    bool saw_nan; /* some pixel gave KEY_NAN, even one that was transparent or masked */
};

struct count_job {
    const struct key_recipe *recipes; /* of one type and kind; each gives a tally */
    uint32_t recipe_count;
    sparsehist_algorithm algorithm;
};

/* `state` is the back end's own, and used by one thread at a time. `error` is never NULL. */
struct backend {
    /* Fills the tallies, which arrive zeroed, and says which method made the first. The caller
     * frees them, after a failure too. */
    sparsehist_status (*count)(void *state, const struct count_job *job, const struct block *block,
                               struct tally *tallies, enum method *method, sparsehist_error *error);

    /* Writes every sample of the destination, and none of the bytes between them. */
    sparsehist_status (*map)(void *state, const struct mapping *mapping, const struct block *block,
                             sparsehist_error *error);
};

/* A back end in a loadable module, with the cards that it can run on. A card that is missing or
 * cannot start gives SPARSEHIST_ERROR_NO_DEVICE. */
struct device_module {
    /* Raise DEVICE_MODULE_ABI with any change to this file or to a struct in rules/. */
    uint32_t abi;
    sparsehist_status (*count_devices)(uint32_t *count, sparsehist_error *error);
    sparsehist_status (*describe)(uint32_t index, sparsehist_cuda_info *info,
                                  sparsehist_error *error);
    sparsehist_status (*open)(uint32_t index, void **state, sparsehist_error *error);
    void (*close)(void *state);
    struct backend backend;
};

#define DEVICE_MODULE_ABI 1

/* The one symbol that a module exports. */
#define DEVICE_MODULE_SYMBOL "sparsehist_device_module"
SPARSEHIST_API const struct device_module *sparsehist_device_module(void);

#ifdef __cplusplus
}
#endif

#endif
