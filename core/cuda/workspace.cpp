#include "workspace.h"

#include <algorithm>

Workspace::Workspace(uint32_t card_index) : card(card_index)
{
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount,
                                 static_cast<int>(card)),
          "describe the card");
}

Workspace::~Workspace()
{
    release();
    discard(held);
}

void Workspace::discard(Allocation &allocation) noexcept
{
    if (allocation.data != nullptr)
        ignore(cudaFree(allocation.data));
    allocation = {};
}

void Workspace::release() noexcept
{
    ignore(cudaStreamSynchronize(stream));
    for (Allocation &allocation : allocations)
        discard(allocation);
    curve_serials.clear();
}

void *Workspace::grow(Allocation &allocation, size_t bytes)
{
    if (bytes <= allocation.bytes)
        return allocation.data;
    stream.wait(); /* a kernel may still be using the old one */
    discard(allocation);
    void *data = nullptr;
    check(cudaMalloc(&data, bytes),
          ("allocate " + std::to_string(bytes) + " bytes on the card").c_str());
    allocation = {data, bytes};
    return data;
}

uint8_t *Workspace::hold(size_t bytes, bool is_optional)
{
    if (bytes == 0)
        discard(held);
    if (!is_optional || bytes <= held.bytes)
        return static_cast<uint8_t *>(grow(held, bytes));
    discard(held);
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "tell how much memory is free");
    if (bytes > free / KEPT_IMAGE_DIVISOR)
        return nullptr;
    try {
        return static_cast<uint8_t *>(grow(held, bytes));
    } catch (const Failure &failure) {
        if (failure.status != SPARSEHIST_ERROR_MEMORY)
            throw;
        ignore(cudaErrorMemoryAllocation); /* another process was faster */
        return nullptr;
    }
}

bool Workspace::holds(const uint8_t *address) const
{
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(held.data) <
           held.bytes;
}

dim3 Workspace::grid_for(uint32_t pixels, uint32_t pages, unsigned groups_per_multiprocessor) const
{
    constexpr unsigned PIXELS_PER_GROUP = THREADS_PER_GROUP * MIN_PIXELS_PER_THREAD;
    unsigned enough =
        (static_cast<unsigned>(multiprocessors) * groups_per_multiprocessor + pages - 1) / pages;
    return {std::min((pixels + PIXELS_PER_GROUP - 1) / PIXELS_PER_GROUP, enough), pages};
}
