/* The queue of work on a GPU, and the way that bytes travel to it and back. */
#ifndef SPARSEHIST_CUDA_STREAM_H
#define SPARSEHIST_CUDA_STREAM_H

#include "cuda/failure.h"

#include <functional>
#include <memory>
#include <optional>
#include <vector>

/* Copies pass through two pinned chunks in turn: the host works on one while the bus moves the
 * other. The GPU never touches the caller's memory on the host. */
class Stream
{
  public:
    using Fill = std::function<void(uint8_t *chunk, size_t bytes)>;
    using Drain = std::function<void(const uint8_t *chunk, size_t bytes)>;

    Stream();

    operator cudaStream_t() const
    {
        return borrowed.value_or(handle.get());
    }

    /* Queues from now on in the caller's stream, or with nothing in its own. It must be idle. */
    void borrow(std::optional<cudaStream_t> stream)
    {
        borrowed = stream;
    }

    void wait() const;
    void clear(void *device, size_t bytes) const;

    /* Takes the bytes from `fill`, in order. The last may still be on their way on return. */
    void upload(void *device, size_t bytes, const Fill &fill);
    void upload(void *device, const void *host, size_t bytes);

    /* Gives the bytes to `drain`, in order, once all earlier work is done. */
    void download(const void *device, size_t bytes, const Drain &drain);
    void download(void *host, const void *device, size_t bytes);

    template <typename T> std::vector<T> fetch(const T *device, size_t count)
    {
        std::vector<T> host(count);
        download(host.data(), device, count * sizeof(T));
        return host;
    }

  private:
    struct Release {
        void operator()(cudaStream_t stream) const;
        void operator()(uint8_t *pinned) const;
    };

    uint8_t *next_chunk();

    std::unique_ptr<uint8_t, Release> staging;
    std::unique_ptr<CUstream_st, Release> handle;
    std::optional<cudaStream_t> borrowed;
    size_t turn = 0;
};

#endif
