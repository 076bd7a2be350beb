#include "cuda/stream.h"

#include "cuda/tuning.h"

#include <algorithm>
#include <cstring>

Stream::Stream()
{
    void *pinned = nullptr;
    check(cudaMallocHost(&pinned, 2 * STAGING_CHUNK_BYTES), "pin host memory");
    staging.reset(static_cast<uint8_t *>(pinned));

    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    handle.reset(stream);
}

void Stream::Release::operator()(cudaStream_t stream) const
{
    ignore(cudaStreamDestroy(stream));
}

void Stream::Release::operator()(uint8_t *pinned) const
{
    ignore(cudaFreeHost(pinned));
}

void Stream::wait() const
{
    check(cudaStreamSynchronize(*this), "finish its work");
}

void Stream::clear(void *device, size_t bytes) const
{
    check(cudaMemsetAsync(device, 0, bytes, *this), "clear memory on the GPU");
}

uint8_t *Stream::next_chunk()
{
    turn ^= 1;
    return staging.get() + turn * STAGING_CHUNK_BYTES;
}

void Stream::upload(void *device, size_t bytes, const Fill &fill)
{
    for (size_t done = 0; done < bytes; done += STAGING_CHUNK_BYTES) {
        size_t size = std::min(bytes - done, STAGING_CHUNK_BYTES);
        uint8_t *chunk = next_chunk();
        fill(chunk, size);
        wait(); /* for the other chunk, which is filled next */
        check(cudaMemcpyAsync(static_cast<uint8_t *>(device) + done, chunk, size,
                              cudaMemcpyHostToDevice, *this),
              "copy to the GPU");
    }
}

void Stream::download(const void *device, size_t bytes, const Drain &drain)
{
    auto request = [&](size_t offset) {
        uint8_t *chunk = next_chunk();
        check(cudaMemcpyAsync(chunk, static_cast<const uint8_t *>(device) + offset,
                              std::min(bytes - offset, STAGING_CHUNK_BYTES), cudaMemcpyDeviceToHost,
                              *this),
              "copy from the GPU");
        return chunk;
    };
    const uint8_t *requested = request(0);
    for (size_t done = 0; done < bytes; done += STAGING_CHUNK_BYTES) {
        wait();
        const uint8_t *arrived = requested;
        if (bytes - done > STAGING_CHUNK_BYTES)
            requested = request(done + STAGING_CHUNK_BYTES);
        drain(arrived, std::min(bytes - done, STAGING_CHUNK_BYTES));
    }
}

void Stream::upload(void *device, const void *host, size_t bytes)
{
    const auto *next = static_cast<const uint8_t *>(host);
    upload(device, bytes, [&](uint8_t *chunk, size_t size) {
        memcpy(chunk, next, size);
        next += size;
    });
}

void Stream::download(void *host, const void *device, size_t bytes)
{
    auto *next = static_cast<uint8_t *>(host);
    download(device, bytes, [&](const uint8_t *chunk, size_t size) {
        memcpy(next, chunk, size);
        next += size;
    });
}
