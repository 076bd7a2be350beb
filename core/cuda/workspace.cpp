#include "workspace.h"

#include "tuning.h"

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
    curves_serial.reset();
}

void *Workspace::reserve_bytes(Buffer buffer, size_t bytes)
{
    Allocation &allocation = allocations[static_cast<size_t>(buffer)];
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

unsigned Workspace::groups_for(uint32_t pixels) const
{
    constexpr unsigned PIXELS_PER_GROUP = THREADS_PER_GROUP * MIN_PIXELS_PER_THREAD;
    return std::min((pixels + PIXELS_PER_GROUP - 1) / PIXELS_PER_GROUP,
                    static_cast<unsigned>(multiprocessors) * GROUPS_PER_MULTIPROCESSOR);
}
