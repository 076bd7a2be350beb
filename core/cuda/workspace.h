/* What an open GPU keeps from one call to the next. */
#ifndef SPARSEHIST_CUDA_WORKSPACE_H
#define SPARSEHIST_CUDA_WORKSPACE_H

#include "cuda/stream.h"
#include "cuda/tuning.h"

#include <array>
#include <list>

/* Each is one allocation on the GPU, which grows to the largest size asked of it. */
enum class Buffer {
    SOURCE,
    MASK,
    SECOND_SOURCE,
    SECOND_MASK,
    DESTINATION,
    CURVES,
    GEOMETRY,
    KEY_SCAN,
    CURSOR,
    KEYS,
    SPARE_KEYS,
    COUNTS,
    RUN_ENDS,
    RUN_NUMBERS,
    SCRATCH, /* lent to CUB and Thrust */
    END,
};

struct Allocation {
    void *data = nullptr;
    size_t bytes = 0;
};

/* As in backend.h. */
struct resident {
    Allocation memory;
    bool is_used;
};

/* The GPU must be current from construction to destruction, whenever this is used. */
class Workspace
{
  public:
    explicit Workspace(uint32_t gpu_index);
    ~Workspace();
    Workspace(const Workspace &) = delete;
    Workspace &operator=(const Workspace &) = delete;

    /* Room for `count` items. Growing a buffer loses what it held. */
    template <typename T> T *reserve(Buffer buffer, size_t count)
    {
        return static_cast<T *>(grow(allocations[static_cast<size_t>(buffer)], count * sizeof(T)));
    }

    template <typename T> T *reserve_zeroed(Buffer buffer, size_t count)
    {
        T *items = reserve<T>(buffer, count);
        stream.clear(items, count * sizeof(T));
        return items;
    }

    /* Lets work in flight end, and gives all buffers back to the GPU. What is held or resident
     * stays. */
    void release() noexcept;

    /* As in struct device_module. */
    uint8_t *hold(size_t bytes, bool is_optional);
    bool holds(const uint8_t *address) const;

    /* Memory for a handle, not cleared. NULL if it would crowd the GPU. */
    resident *make_resident(size_t bytes);

    /* For a kernel that strides over the pixels of each page. */
    dim3 grid_for(uint32_t pixels, uint32_t pages,
                  unsigned blocks_per_multiprocessor = BLOCKS_PER_MULTIPROCESSOR) const;

    const uint32_t gpu;
    Stream stream;
    cudaStream_t callers_stream = nullptr;
    std::vector<uint64_t> curve_serials; /* of the mappings that Buffer::CURVES holds */

  private:
    void *grow(Allocation &allocation, size_t bytes);
    void *grow_if_roomy(Allocation &allocation, size_t bytes);
    static void discard(Allocation &allocation) noexcept;

    std::array<Allocation, static_cast<size_t>(Buffer::END)> allocations;
    Allocation held;
    std::list<resident> residents;
    int multiprocessors = 0;
};

#endif
