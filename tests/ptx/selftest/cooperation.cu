/* Threads working together: indices, barriers, atomics and warp instructions. */
#include "harness.h"

#include <algorithm>

constexpr unsigned ALL = 0xffffffff;

template <typename Expected> static bool holds(const Buffer<unsigned> &buffer, Expected expected)
{
    std::vector<unsigned> found = buffer.read();
    for (unsigned i = 0; i < found.size(); i++)
        if (found[i] != unsigned(expected(i)))
            return false;
    return true;
}

__global__ void number_threads(unsigned *out)
{
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block * 100 + lane;
}

TEST(every_thread_of_a_3d_grid_runs_with_its_own_index)
{
    Buffer<unsigned> out(24 * 70);
    number_threads<<<dim3(2, 3, 4), dim3(5, 7, 2)>>>(out);
    CHECK(holds(out, [](unsigned i) { return i / 70 * 100 + i % 70 % 32; }));
}

__global__ void count_bytes(const uint8_t *bytes, unsigned count, unsigned *counts)
{
    extern __shared__ unsigned table[];
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x)
        table[i] = 0;
    __syncthreads();
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        atomicAdd(&table[bytes[i]], 1);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x)
        atomicAdd(&counts[i], table[i]);
}

TEST(shared_and_global_atomics_lose_no_count)
{
    std::vector<uint64_t> values = random_values(5001);
    std::vector<uint8_t> bytes(values.begin(), values.end());
    Buffer<unsigned> counts(std::vector<unsigned>(256));
    count_bytes<<<3, 100, 1024>>>(Buffer<uint8_t>(bytes), bytes.size(), counts);
    CHECK(holds(counts, [&](unsigned i) { return std::count(bytes.begin(), bytes.end(), i); }));
}

__global__ void update_atomically(int *cells, double *sum)
{
    int i = threadIdx.x;
    atomicMin(&cells[0], 5 - i);
    atomicMax(&cells[1], i - 3);
    atomicAnd(&cells[2], ~(1 << i % 8));
    atomicOr(&cells[3], 1 << i % 9);
    atomicXor(&cells[4], i + 1);
    atomicInc(reinterpret_cast<unsigned *>(&cells[5]), 6);
    atomicDec(reinterpret_cast<unsigned *>(&cells[6]), 6);
    atomicAdd(&cells[8], atomicCAS(&cells[7], 0, 9) == 0);
    atomicAdd(&cells[10], atomicExch(&cells[9], 2));
    atomicAdd(sum, 0.5 * i);
}

TEST(each_atomic_does_its_own_update)
{
    Buffer<int> cells({0, -9, 0xfff, 0, 0, 0, 0, 0, 0, 1, 0});
    Buffer<double> sum(std::vector<double>{0});
    update_atomically<<<1, 40>>>(cells, sum);
    CHECK(cells.read() == std::vector<int>{-34, 36, 0xf00, 0x1ff, 40, 5, 2, 9, 1, 2, 79});
    CHECK(sum.read()[0] == 390);
}

/* Thread i writes an expression of i, which the host works out in another way. */
#define GIVES(name, device, ...)                                            \
    __global__ void name##_kernel(unsigned *out)                            \
    {                                                                       \
        unsigned i = threadIdx.x;                                           \
        out[i] = (device);                                                  \
    }                                                                       \
    TEST(name)                                                              \
    {                                                                       \
        Buffer<unsigned> out(64);                                           \
        name##_kernel<<<1, 64>>>(out);                                      \
        CHECK(holds(out, [](unsigned i) { return (void)i, __VA_ARGS__; })); \
    }

// clang-format off
GIVES(shuffle_up_stops_at_its_segment, __shfl_up_sync(ALL, i, 3, 8), i % 8 < 3 ? i : i - 3)
GIVES(shuffle_down_stops_at_its_segment, __shfl_down_sync(ALL, i, 5, 16), i % 16 > 10 ? i : i + 5)
GIVES(shuffle_exchanges, __shfl_xor_sync(ALL, i, 9), i ^ 9)
GIVES(shuffle_index_wraps, __shfl_sync(ALL, i, i + 1, 4), i / 4 * 4 + (i + 1) % 4)
GIVES(ballot_is_per_warp, __ballot_sync(ALL, i > 35), i < 32 ? 0 : 0xfffffff0)
GIVES(votes, __any_sync(ALL, i == 40) + 2 * __all_sync(ALL, i != 40) + 4 * __uni_sync(ALL, i > 50),
      i < 32 ? 6 : 1)
GIVES(match_finds_equal_lanes, __match_any_sync(ALL, uint64_t(i % 4) << 40), 0x11111111U << i % 4)
GIVES(reductions, __reduce_add_sync(ALL, i) + __reduce_min_sync(ALL, 3 - int(i)), i < 32 ? 468 : 1460)
GIVES(bit_reductions, __reduce_or_sync(ALL, i) + 100 * __reduce_and_sync(ALL, i), i < 32 ? 31 : 3263)
GIVES(halves_of_a_warp_vote_apart, __reduce_max_sync(0xffff << (i & 16), i), i | 15)
GIVES(branches_vote_apart, i & 1 ? __ballot_sync(0xaaaaaaaa, 1) : __reduce_max_sync(0x55555555, i),
      i & 1 ? 0xaaaaaaaa : (i | 31) - 1)
GIVES(barriers_vote, __syncthreads_count(i % 3 == 0) + 100 * __syncthreads_or(i == 63) +
                         1000 * __syncthreads_and(i > 0), 122)
// clang-format on

__global__ void swap_through_shared(unsigned *out)
{
    __shared__ unsigned cells[32];
    unsigned i = threadIdx.x;
    cells[i] = i * i;
    if (i >= 16)
        __syncwarp(0xffff0000);
    else
        __syncwarp(0x0000ffff);
    out[i] = cells[i ^ 15];
}

TEST(a_warp_barrier_is_no_race)
{
    Buffer<unsigned> out(32);
    swap_through_shared<<<1, 32>>>(out);
    CHECK(holds(out, [](unsigned i) { return (i ^ 15) * (i ^ 15); }));
}

__global__ void wait_for_turn(volatile unsigned *turn, unsigned *out)
{
    while (*turn != blockDim.x - 1 - threadIdx.x)
        continue;
    out[threadIdx.x] = *turn;
    *turn = *turn + 1;
}

TEST(a_spinning_thread_lets_the_others_run)
{
    Buffer<unsigned> out(40);
    wait_for_turn<<<1, 40>>>(Buffer<unsigned>(std::vector<unsigned>{0}), out);
    CHECK(holds(out, [](unsigned i) { return 39 - i; }));
}

__global__ void take_tickets(unsigned *next, unsigned *out)
{
    out[blockIdx.x * blockDim.x + threadIdx.x] = atomicInc(next, ALL);
}

TEST(reverse_turns_around_blocks_warps_and_lanes)
{
    Buffer<unsigned> out(128);
    take_tickets<<<2, 64>>>(Buffer<unsigned>(std::vector<unsigned>{0}), out);
    CHECK(holds(out, [](unsigned i) { return ptx_get_settings().reverse ? 127 - i : i; }));
}
