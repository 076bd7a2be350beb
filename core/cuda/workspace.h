/* What an open card keeps from one call to the next. */
#ifndef SPARSEHIST_CUDA_WORKSPACE_H
#define SPARSEHIST_CUDA_WORKSPACE_H

#include "stream.h"

#include <array>
#include <optional>

/* Each is one allocation on the card, which grows to the largest size asked of it. */
enum class Buffer {
    SOURCE,
    MASK,
    DESTINATION,
    CURVES,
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
        return static_cast<T *>(reserve_bytes(buffer, count * sizeof(T)));
    }

    template <typename T> T *reserve_zeroed(Buffer buffer, size_t count)
    {
        T *items = reserve<T>(buffer, count);
        stream.clear(items, count * sizeof(T));
        return items;
    }

    /* Lets work in flight end, and gives all buffers back to the card. */
    void release() noexcept;

    /* How many thread groups to launch for a kernel that strides over `pixels`. */
    unsigned groups_for(uint32_t pixels) const;

    const uint32_t card;
    Stream stream;
    std::optional<uint64_t> curves_serial; /* of the mapping whose curves Buffer::CURVES holds */

  private:
    struct Allocation {
        void *data = nullptr;
        size_t bytes = 0;
    };

    void *reserve_bytes(Buffer buffer, size_t bytes);
    static void discard(Allocation &allocation) noexcept;

    std::array<Allocation, static_cast<size_t>(Buffer::END)> allocations;
    int multiprocessors = 0;
};

#endif
