/* What an open card keeps from one call to the next. */
#ifndef SPARSEHIST_CUDA_WORKSPACE_H
#define SPARSEHIST_CUDA_WORKSPACE_H

#include "stream.h"
#include "tuning.h"

#include <array>

/* Each is one allocation on the card, which grows to the largest size asked of it. */
enum class Buffer {
    SOURCE,
    MASK,
    SECOND_SOURCE,
    SECOND_MASK,
    DESTINATION,
    CURVES,
    GEOMETRY,
    SURVEY,
    CURSOR,
    KEYS,
    SPARE_KEYS,
    COUNTS,
    RUN_ENDS,
    RUN_NUMBERS,
    SCRATCH, /* lent to CUB and Thrust */
    END,
};

/* The card must be current from construction to destruction, whenever this is used. */
class Workspace
{
  public:
    explicit Workspace(uint32_t card_index);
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

    /* Lets work in flight end, and gives all buffers back to the card. What is held stays. */
    void release() noexcept;

    /* As in struct device_module. */
    uint8_t *hold(size_t bytes, bool is_optional);
    bool holds(const uint8_t *address) const;

    /* For a kernel that strides over the pixels of each page. */
    dim3 grid_for(uint32_t pixels, uint32_t pages,
                  unsigned groups_per_multiprocessor = GROUPS_PER_MULTIPROCESSOR) const;

    const uint32_t card;
    Stream stream;
    cudaStream_t callers_stream = nullptr;
    std::vector<uint64_t> curve_serials; /* of the mappings that Buffer::CURVES holds */

  private:
    struct Allocation {
        void *data = nullptr;
        size_t bytes = 0;
    };

    void *grow(Allocation &allocation, size_t bytes);
    static void discard(Allocation &allocation) noexcept;

    std::array<Allocation, static_cast<size_t>(Buffer::END)> allocations;
    Allocation held;
    int multiprocessors = 0;
};

#endif
