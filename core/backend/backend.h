/* What a back end provides. Arguments arrive checked, and cut into blocks.
 *
 *     count --> histogram handle --build--> curve handle --> apply
 *
 * What a handle holds stays where it was made until somebody reads it. The CPU's are on the host
 * from the start, and curve/ builds its curves there, from the same formulas in pixel/. */
#ifndef SPARSEHIST_BACKEND_BACKEND_H
#define SPARSEHIST_BACKEND_BACKEND_H

#include "backend/cost_model.h"
#include "base/arithmetic.h"
#include "image/block.h"
#include "pixel/joint.h"
#include "pixel/key.h"
#include "pixel/map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One series of a histogram: ascending keys and their counts, in two arrays from malloc(). Both
 * may be NULL if `distinct` is 0. */
struct key_counts {
    uint64_t *keys;
    uint64_t *counts;
    uint64_t distinct;
    uint64_t total;
    bool saw_nan; /* some pixel gave KEY_NAN, even one that was transparent or masked */
};

/* Memory that a GPU back end owns. It outlasts failing calls. */
struct resident;

/* A histogram for each page of the blocks that it has taken. */
struct histogram_handle {
    struct key_counts *hists;  /* the part on the host, by page and key spec */
    struct resident *resident; /* the part on the GPU, or NULL */
};

/* A curve for each page. They have the same types and channels. */
struct curve_handle {
    const struct mapping *const *mappings;
    struct resident *resident; /* if not NULL, it has the curves, and `mappings` only the types */
};

struct count_job {
    const struct key_spec *specs; /* of one type and kind; each gives a series */
    uint32_t spec_count;
    sparsehist_algorithm algorithm;
    bool may_stay; /* on the GPU; for integer keys that suit a table */
};

/* The curves that a GPU builds itself. */
enum lut_formula {
    LUT_NONE,
    LUT_EQUALIZE,
};

struct build_job {
    enum lut_formula formula;
    struct count_job count;
    uint32_t pages;
    const struct mapping *mapping; /* which keeps every sample, as a flat image does */
    enum map_mode mode;
    bool is_linked;
};

/* The pixels along one axis that count in a tile. Padding makes some count in a second. */
struct segment {
    uint64_t start;
    uint64_t end;
    uint32_t tile;
};

struct segments {
    struct segment *items;
    uint64_t count;
};

/* Its part in a block that starts at `origin`, from there. It may be empty. */
static inline struct segment segment_in_block(struct segment segment, uint64_t origin,
                                              uint32_t extent)
{
    segment.start = max_u64(segment.start, origin) - origin;
    segment.end = max_u64(min_u64(max_u64(segment.end, origin) - origin, extent), segment.start);
    return segment;
}

struct tile_counts {
    const struct binning *binning; /* NULL if the series keeps its samples */
    uint64_t *bins;                /* by row, column and bin */
};

/* CLAHE's second pass. */
struct tile_job {
    struct count_job count;
    struct segments x;
    struct segments y;
    uint32_t columns;
    const struct tile_counts *counts; /* by page and key spec */
};

/* The joint histogram's first step. */
struct pair_job {
    struct key_spec specs[2];
    struct coder coders[2];
    sparsehist_type type; /* of a code */
    uint8_t *pairs;       /* in the back end's memory, with room for two codes a pixel */
};

#define UNKNOWN_KEY "a view has a key that its histogram lacks"

/* `state` is the back end's own, and used by one thread at a time. `error` is never NULL. A GPU
 * that runs out of memory has changed no resident counts, so a smaller block may be tried. */
struct backend {
    /* Adds the block to the resident part if the job allows it and there is room for one.
     * Otherwise fills the host part, which arrives zeroed and is the caller's to free, after a
     * failure too. Says which method counted the first series. */
    sparsehist_status (*count)(void *state, const struct count_job *job, const struct block *block,
                               struct histogram_handle *histogram, enum method *method,
                               sparsehist_error *error);

    /* Writes every sample of the destination, and none of the bytes between them. */
    sparsehist_status (*apply)(void *state, struct curve_handle curves, const struct block *block,
                               sparsehist_error *error);

    sparsehist_status (*count_tiles)(void *state, const struct tile_job *job,
                                     const struct block *block, sparsehist_error *error);

    /* Writes the codes of the pixels that are valid in both blocks, in any order, and how many. */
    sparsehist_status (*pair)(void *state, const struct pair_job *job, const struct block blocks[2],
                              uint64_t *count, sparsehist_error *error);
};

/* The CPU back end's state. */
struct cpu {
    const struct kernels *kernels;
    const char *instruction_set;
    uint32_t threads;
};

/* `threads` of 0 is one for each core that the process may use. */
sparsehist_status cpu_start(struct cpu *cpu, uint32_t threads, sparsehist_error *error);
extern const struct backend cpu_backend;

/* A back end in a loadable module, with the GPUs that it can run on. A GPU that is missing or
 * cannot start gives SPARSEHIST_ERROR_NO_DEVICE. */
struct device_module {
    /* Raise DEVICE_MODULE_ABI with any change to this file or to a struct in pixel/. */
    uint32_t abi;
    sparsehist_status (*count_devices)(uint32_t *count, sparsehist_error *error);
    sparsehist_status (*describe)(uint32_t index, sparsehist_cuda_info *info,
                                  sparsehist_error *error);
    sparsehist_status (*open)(uint32_t index, void **state, sparsehist_error *error);
    void (*close)(void *state);
    /* For blocks with memory on the GPU, other than what hold() gave. */
    void (*set_stream)(void *state, void *stream);
    /* Memory on the GPU that lasts, through failures too, until the next such call. NULL, and no
     * failure, if it `is_optional` and would crowd the GPU. 0 bytes gives it back. */
    sparsehist_status (*hold)(void *state, uint64_t bytes, bool is_optional, uint8_t **memory,
                              sparsehist_error *error);
    /* From the source to a destination on the GPU. */
    sparsehist_status (*copy)(void *state, sparsehist_type type, const struct block *block,
                              sparsehist_error *error);

    /* From a resident histogram. `*curves` is NULL, and no failure, if they would crowd the GPU. */
    sparsehist_status (*build)(void *state, const struct build_job *job,
                               const struct resident *histogram, struct resident **curves,
                               sparsehist_error *error);
    /* Copies the resident part of a histogram to its host part, which arrives zeroed. */
    sparsehist_status (*read)(void *state, const struct count_job *job, uint32_t pages,
                              const struct histogram_handle *histogram, sparsehist_error *error);
    /* The back end keeps the memory for the next handle. */
    void (*release)(struct resident *resident);

    struct backend backend;
};

#define DEVICE_MODULE_ABI 4

/* The one symbol that a module exports. */
#define DEVICE_MODULE_SYMBOL "sparsehist_device_module"
SPARSEHIST_API const struct device_module *sparsehist_device_module(void);

#ifdef __cplusplus
}
#endif

#endif
