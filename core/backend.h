/* What a back end provides. Arguments arrive checked, and cut into blocks. */
#ifndef SPARSEHIST_BACKEND_H
#define SPARSEHIST_BACKEND_H

#include "plan.h"
#include "rules/joint.h"
#include "rules/key.h"
#include "rules/map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps a block's counts within 32 bits and its sizes within an int. */
#define BLOCK_MAX_PIXELS ((uint32_t)1 << 26)

/* Their curves are all on the host at once, and CLAHE's take a megabyte each. */
#define BLOCK_MAX_PAGES 256

/* Where a block's samples, or its mask's bytes, lie. Strides are in bytes, may be negative or zero,
 * and on the host promise no alignment. */
struct raster {
    uint8_t *data;
    int64_t x_stride;
    int64_t y_stride;
    int64_t channel_stride;
    int64_t page_stride;
    bool is_on_card; /* never for the CPU */
};

/* From 1 to BLOCK_MAX_PIXELS pixels in all. Packed rows arrive joined into one. */
struct block {
    uint32_t width;
    uint32_t height;
    uint32_t pages; /* images of a batch, each with results of its own; 1 for the CPU */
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

/* CLAHE's second pass. */
struct tile_job {
    struct count_job count;
    struct tile_axis across;
    struct tile_axis down;
    const struct mapping *const *mappings; /* of each page, with tiles that are not yet drawn */
    uint64_t *const *bins; /* for each page and recipe with tiles: counts by row, column and bin */
};

static inline uint32_t curve_of_series(const struct key_recipe *recipe)
{
    return recipe->kind == KEY_PACKED ? recipe->channels[0] : 0;
}

/* NULL if that series keeps its samples. */
static inline const struct tiles *tiles_of_series(const struct mapping *mapping,
                                                  const struct key_recipe *recipe)
{
    return mapping->curves[curve_of_series(recipe)].tiles;
}

/* The joint histogram's first step. */
struct pair_job {
    struct key_recipe recipes[2];
    struct coder coders[2];
    sparsehist_type type; /* of a code */
    uint8_t *pairs;       /* in the back end's memory, with room for two codes a pixel */
};

#define UNKNOWN_KEY "a view has a key that its histogram lacks"

/* `state` is the back end's own, and used by one thread at a time. `error` is never NULL. A card
 * that runs out of memory has changed nothing but the tallies, so a smaller block may be tried. */
struct backend {
    /* Fills the tallies, by page and recipe, which arrive zeroed, and says which method made the
     * first. The caller frees them, after a failure too. */
    sparsehist_status (*count)(void *state, const struct count_job *job, const struct block *block,
                               struct tally *tallies, enum method *method, sparsehist_error *error);

    /* Writes every sample of the destination, and none of the bytes between them. The pages'
     * mappings have the same types and channels. */
    sparsehist_status (*map)(void *state, const struct mapping *const *mappings,
                             const struct block *block, sparsehist_error *error);

    sparsehist_status (*count_tiles)(void *state, const struct tile_job *job,
                                     const struct block *block, sparsehist_error *error);

    /* Writes the codes of the pixels that are valid in both blocks, in any order, and how many. */
    sparsehist_status (*pair)(void *state, const struct pair_job *job, const struct block blocks[2],
                              uint64_t *count, sparsehist_error *error);

    /* From the source to a destination on the card. The CPU has none. */
    sparsehist_status (*copy)(void *state, sparsehist_type type, const struct block *block,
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
    /* For blocks with memory on the card, other than what hold() gave. */
    void (*set_stream)(void *state, void *stream);
    /* Memory on the card that lasts, through failures too, until the next such call. NULL, and no
     * failure, if it `is_optional` and would crowd the card. 0 bytes gives it back. */
    sparsehist_status (*hold)(void *state, uint64_t bytes, bool is_optional, uint8_t **memory,
                              sparsehist_error *error);
    struct backend backend;
};

#define DEVICE_MODULE_ABI 2

/* The one symbol that a module exports. */
#define DEVICE_MODULE_SYMBOL "sparsehist_device_module"
SPARSEHIST_API const struct device_module *sparsehist_device_module(void);

#ifdef __cplusplus
}
#endif

#endif
