/* A planted fault for each check. */
#include "harness.h"

#include <string>

#undef NDEBUG
#include <cassert>

constexpr unsigned ALL = 0xffffffff;

static std::vector<int> zeros(size_t count)
{
    return std::vector<int>(count);
}

constexpr int LINE_OF_ADD = __LINE__ + 3;
__global__ void add_at(int *cells, int at)
{
    atomicAdd(&cells[at], 1);
}

TEST(a_fault_names_kernel_file_and_line_and_lasts_until_reset)
{
    add_at<<<1, 1>>>(Buffer<int>(zeros(4)), 4);
    CHECK(faulted("add_at"));
    CHECK(faulted(("faults.cu:" + std::to_string(LINE_OF_ADD) + ":").c_str()));
    cudaGetLastError();
    CHECK(cudaGetLastError() != cudaSuccess);
    CHECK(caught("out of bounds: 4 bytes at offset 16 of an allocation of 16"));
    CHECK_CUDA(cudaGetLastError());
}

TEST(bad_global_pointers_are_caught)
{
    int on_host = 0;
    int *freed = Buffer<int>(zeros(1));
    Buffer<int> cells(zeros(4));
    add_at<<<1, 1>>>(cells, -1);
    CHECK(caught("at offset -4"));
    add_at<<<1, 1>>>(reinterpret_cast<int *>(reinterpret_cast<char *>(cells.data) + 2), 0);
    CHECK(caught("misaligned"));
    add_at<<<1, 1>>>(&on_host, 0);
    CHECK(caught("not device memory"));
    add_at<<<1, 1>>>(nullptr, 0);
    CHECK(caught("not device memory"));
    add_at<<<1, 1>>>(freed, 0);
    CHECK(caught("freed"));
    add_at<<<1, 1>>>(Buffer<int>(1), 0);
    CHECK(caught("atomic update of unwritten memory"));
}

/* A kernel of 64 threads with 64 ints each of zeros, unwritten memory and dynamic shared memory.
 * `one` is 1, which the compiler cannot know. */
#define CATCHES(name, words, ...)                                                 \
    __global__ void name##_kernel(int *cells, int *unwritten, int one)            \
    {                                                                             \
        [[maybe_unused]] extern __shared__ int shared[];                          \
        [[maybe_unused]] int i = threadIdx.x;                                     \
        (void)cells, (void)unwritten, (void)one;                                  \
        __VA_ARGS__;                                                              \
    }                                                                             \
    TEST(name)                                                                    \
    {                                                                             \
        Buffer<int> cells(zeros(64));                                             \
        name##_kernel<<<1, 64, 64 * sizeof(int)>>>(cells, Buffer<int>(64), 1);    \
        cells.read();                                                             \
        CHECK(*(words) ? caught(words) : cudaDeviceSynchronize() == cudaSuccess); \
    }
#define ALLOWS(name, ...) CATCHES(name, "", __VA_ARGS__)

// clang-format off
CATCHES(load_past_the_end, "out of bounds", cells[i] = unwritten[i + one])
CATCHES(misaligned_vector, "not a multiple of 16", *reinterpret_cast<int4 *>(cells + one) = {i, i, i, i})
CATCHES(dynamic_shared_overrun, "shared variable of 256", shared[i + one] = i)
CATCHES(overrun_into_the_next_shared_array, "shared variable of 16",
        __shared__ int a[4]; __shared__ int b[4];
        if (i == 0) { a[4 * one] = 1; b[one] = 2; cells[0] = a[one] + b[2 * one]; })
CATCHES(local_overrun, "local variable", int few[5] = {}; few[i * one] = i; cells[i] = few[one])

CATCHES(branch_on_unwritten, "a branch depends on unwritten", if (unwritten[i] * 3 > 7) cells[i] = 1)
CATCHES(index_from_unwritten, "an address depends on unwritten", cells[unwritten[i] & 63] = 1)
CATCHES(count_from_unwritten, "an atomic update depends on", atomicAdd(cells, unwritten[i]))
CATCHES(result_from_unwritten, "byte 20 is unwritten", cells[i] = i == 5 ? unwritten[i] + 1 : 0)
CATCHES(result_from_unwritten_shared, "is unwritten", cells[i] = __shfl_xor_sync(ALL, shared[i], 1))
CATCHES(result_from_unwritten_local, "is unwritten", int few[5]; few[one] = i; cells[i] = few[2 * one])
CATCHES(shuffle_from_an_absent_lane, "is unwritten", if (i < 16) cells[i] = __shfl_down_sync(0xffff, i, 1))
ALLOWS(unwritten_that_is_masked_out, cells[i] = unwritten[i] & (one - 1))

CATCHES(missing_barrier_after_write, "race", shared[i] = i + 1; cells[i] = shared[i ^ 32])
CATCHES(missing_warp_barrier, "race", shared[i] = i + 1; cells[i] = shared[i ^ one])
CATCHES(warp_barrier_between_warps, "race", shared[i] = i + 1; __syncwarp(); cells[i] = shared[i ^ 32])
CATCHES(warp_barrier_of_too_few_lanes, "race",
        shared[i] = i + 1; __syncwarp(0xffff << (i & 16)); cells[i] = shared[i ^ 16])
CATCHES(missing_barrier_before_reuse, "race",
        shared[i] = i; __syncthreads(); cells[i] = shared[one]; if (i == 63) shared[one] = 9)
CATCHES(increment_without_atomics, "race", shared[i] = 0; __syncthreads(); shared[one]++)
CATCHES(read_during_atomics, "race",
        shared[i] = 0; __syncthreads(); atomicAdd(shared, i); if (i == 63) cells[0] = shared[one - 1])
CATCHES(different_writes, "race", shared[one] = i)
ALLOWS(equal_writes, shared[one] = 7; __syncthreads(); cells[i] = shared[one])
ALLOWS(neighbouring_bytes, reinterpret_cast<char *>(shared)[i] = i; __syncthreads(); cells[i] = shared[one])

CATCHES(divergent_barrier, "divergent barrier",
        if (i < 32 * one) { cells[i] = __syncthreads_or(i); } else { __syncthreads(); })
CATCHES(shuffle_that_some_skip, "deadlock", if (i > one) cells[i] = __shfl_sync(ALL, i, 5); __syncthreads())
CATCHES(lane_outside_its_mask, "own mask", cells[i] = __ballot_sync(0xffff, i))
CATCHES(failed_assertion, "failed assertion", assert(i < 63 * one))
// clang-format on

__global__ void spin(volatile int *flag)
{
    while (*flag == 0)
        continue;
}

TEST(an_endless_loop_ends)
{
    ptx_settings settings = ptx_get_settings();
    settings.loop_limit = 1000;
    ptx_set_settings(settings);
    spin<<<1, 1>>>(Buffer<int>(zeros(1)));
    CHECK(caught("endless loop"));
}

__global__ void __launch_bounds__(128) bounded()
{
}

TEST(launches_beyond_the_limits_are_caught)
{
    Buffer<int> cells(zeros(1));
    add_at<<<0, 1>>>(cells, 0);
    CHECK(caught("an empty grid"));
    add_at<<<dim3(1, 65536), 1>>>(cells, 0);
    CHECK(caught("too large a grid"));
    add_at<<<1, dim3(33, 32)>>>(cells, 0);
    CHECK(caught("too large a block"));
    bounded<<<1, 129>>>();
    CHECK(caught("launch bounds"));
    add_at<<<1, 1, 49153>>>(cells, 0);
    CHECK(caught("too much shared memory"));
    CHECK_CUDA(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    bounded<<<1, 128, 100000>>>();
    CHECK_CUDA(cudaDeviceSynchronize());
}

TEST(misused_memory_calls_are_caught)
{
    int host[8] = {};
    int *freed = Buffer<int>(1);
    Buffer<int> cells(zeros(4));
    cudaMemcpy(cells, host, 17, cudaMemcpyHostToDevice);
    CHECK(caught("destination: out of bounds"));
    cudaMemcpy2D(host, 8, cells, 12, 8, 2, cudaMemcpyDeviceToHost);
    CHECK(caught("source: out of bounds"));
    cudaMemcpy2D(host, 8, cells, 4, 8, 2, cudaMemcpyDeviceToHost);
    CHECK(caught("pitch"));
    cudaMemcpy(cells, host, 4, cudaMemcpyDeviceToHost);
    CHECK(caught("direction"));
    cudaMemcpy(cells, cells + 1, 8, cudaMemcpyDeviceToDevice);
    CHECK(caught("overlap"));
    cudaMemset(cells + 1, 0, 16);
    CHECK(caught("cudaMemset: out of bounds"));
    cudaFree(freed);
    CHECK(caught("cudaFree"));
    cudaFree(cells + 1);
    CHECK(caught("cudaFree"));
    cudaFreeHost(cells);
    CHECK(caught("cudaFreeHost"));
}

TEST(streams_and_memory_of_another_device_are_caught)
{
    ptx_settings settings = ptx_get_settings();
    settings.devices = 2;
    ptx_set_settings(settings);
    Buffer<int> cells(zeros(1));
    cudaStream_t stream;
    CHECK_CUDA(cudaStreamCreate(&stream));
    CHECK_CUDA(cudaSetDevice(1));
    add_at<<<1, 1>>>(cells, 0);
    CHECK(caught("memory of another device"));
    bounded<<<1, 1, 0, stream>>>();
    CHECK(caught("a stream of another device"));
    CHECK_CUDA(cudaSetDevice(0));
    CHECK_CUDA(cudaStreamDestroy(stream));
    bounded<<<1, 1, 0, stream>>>();
    CHECK(caught("destroyed"));
}
