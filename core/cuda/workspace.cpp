#include "cuda/workspace.h"

#include <algorithm>

Workspace::Workspace(uint32_t gpu_index) : gpu(gpu_index)
{
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount,
                                 static_cast<int>(gpu)),
          "describe the GPU");
}

Workspace::~Workspace()
{
    release();
    discard(held);
    for (resident &each : residents)
        discard(each.memory);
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
    for (resident &each : residents)
        if (!each.is_used)
            discard(each.memory);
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
          ("allocate " + std::to_string(bytes) + " bytes on the GPU").c_str());
    allocation = {data, bytes};
    return data;
}

void *Workspace::grow_if_roomy(Allocation &allocation, size_t bytes)
{
    if (bytes <= allocation.bytes)
        return allocation.data;
    discard(allocation);
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "tell how much memory is free");
    if (bytes > free / KEPT_MEMORY_DIVISOR)
        return nullptr;
    try {
        return grow(allocation, bytes);
    } catch (const Failure &failure) {
        if (failure.status != SPARSEHIST_ERROR_MEMORY)
            throw;
        ignore(cudaErrorMemoryAllocation); /* another process was faster */
        return nullptr;
    }
}

uint8_t *Workspace::hold(size_t bytes, bool is_optional)
{
    if (bytes == 0)
        discard(held);
    return static_cast<uint8_t *>(is_optional ? grow_if_roomy(held, bytes) : grow(held, bytes));
}

/* A call makes its handles in the same order each time, so each finds the memory that it had. */
resident *Workspace::make_resident(size_t bytes)
{
    auto unused = std::find_if(residents.begin(), residents.end(),
                               [](const resident &each) { return !each.is_used; });
    resident &found = unused == residents.end() ? residents.emplace_back() : *unused;
    found.is_used = grow_if_roomy(found.memory, bytes) != nullptr;
    return found.is_used ? &found : nullptr;
}

bool Workspace::holds(const uint8_t *address) const
{
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(held.data) <
           held.bytes;
}

dim3 Workspace::grid_for(uint32_t pixels, uint32_t pages, unsigned blocks_per_multiprocessor) const
{
    constexpr unsigned PIXELS_PER_BLOCK = THREADS_PER_BLOCK * MIN_PIXELS_PER_THREAD;
    unsigned enough =
        (static_cast<unsigned>(multiprocessors) * blocks_per_multiprocessor + pages - 1) / pages;
    return {std::min((pixels + PIXELS_PER_BLOCK - 1) / PIXELS_PER_BLOCK, enough), pages};
}
