/* A small test harness, and device memory that frees itself. */
#ifndef PTX_SELFTEST_HARNESS_H
#define PTX_SELFTEST_HARNESS_H

#include <cuda_runtime.h>
#include <ptx_runtime.h>

#include <cstdint>
#include <vector>

bool add_test(const char *file, const char *name, void (*run)());
void fail(const char *file, int line, const char *what);

/* Each test runs in both thread orders, and fails if it leaves a fault or leaks. */
#define TEST(name)                                                    \
    static void name();                                               \
    static const bool name##_added = add_test(__FILE__, #name, name); \
    static void name()

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : fail(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_CUDA(...) CHECK((__VA_ARGS__) == cudaSuccess)

/* Finishes queued work. True if that, or an earlier call, gave a fault with these words. */
bool faulted(const char *words);
/* Likewise, and forgets the fault. */
bool caught(const char *words);

/* The same sequence on every run. */
std::vector<uint64_t> random_values(size_t count);

template <typename T> class Buffer
{
  public:
    explicit Buffer(size_t count) : count(count)
    {
        CHECK_CUDA(cudaMalloc(&data, count * sizeof(T)));
    }

    Buffer(const std::vector<T> &values) : Buffer(values.size())
    {
        CHECK_CUDA(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }

    Buffer(const Buffer &) = delete;

    ~Buffer()
    {
        cudaFree(data);
    }

    operator T *() const
    {
        return data;
    }

    std::vector<T> read(size_t first_few = SIZE_MAX) const
    {
        std::vector<T> values(first_few < count ? first_few : count);
        cudaMemcpy(values.data(), data, values.size() * sizeof(T), cudaMemcpyDeviceToHost);
        return values;
    }

    T *data = nullptr;
    const size_t count;
};

#endif
