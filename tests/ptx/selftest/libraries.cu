/* CUB and Thrust against the standard library, with no false alarm from any check. */
#include "harness.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <algorithm>
#include <numeric>

using Keys = std::vector<uint32_t>;

/* Within one tile, and over several with a ragged end. */
constexpr int SIZES[] = {1, 777, 20011};

static Keys random_keys(int count, uint32_t mask = 0xffffffff)
{
    Keys keys;
    for (uint64_t value : random_values(count))
        keys.push_back(value & mask);
    return keys;
}

/* Asks a CUB call for the size of its workspace, then makes it. */
#define RUN_CUB(function, ...)                                    \
    do {                                                          \
        size_t bytes = 0;                                         \
        CHECK_CUDA(function(nullptr, bytes, __VA_ARGS__));        \
        Buffer<char> workspace(bytes);                            \
        CHECK_CUDA(function(workspace.data, bytes, __VA_ARGS__)); \
    } while (false)

TEST(cub_sorts_64_bit_keys)
{
    for (int count : SIZES) {
        std::vector<uint64_t> keys = random_values(count);
        Buffer<uint64_t> in(keys), out(count);
        RUN_CUB(cub::DeviceRadixSort::SortKeys, in.data, out.data, count, 20, 41);
        std::stable_sort(keys.begin(), keys.end(),
                         [](uint64_t a, uint64_t b) { return a << 23 >> 43 < b << 23 >> 43; });
        CHECK(out.read() == keys);
    }
}

TEST(sorting_unwritten_keys_is_caught)
{
    Buffer<uint64_t> in(100), out(100);
    CHECK_CUDA(cudaMemset(in, 0, 99 * sizeof(uint64_t)));
    RUN_CUB(cub::DeviceRadixSort::SortKeys, in.data, out.data, 100, 0, 8);
    CHECK(caught("unwritten memory"));
}

TEST(cub_encodes_runs)
{
    for (int count : SIZES) {
        Keys keys = random_keys(count, 0xfff);
        std::sort(keys.begin(), keys.end());
        Keys values, lengths;
        for (uint32_t key : keys) {
            if (values.empty() || values.back() != key) {
                values.push_back(key);
                lengths.push_back(0);
            }
            lengths.back()++;
        }
        Buffer<uint32_t> in(keys), found_values(count), found_lengths(count), runs(1);
        RUN_CUB(cub::DeviceRunLengthEncode::Encode, in.data, found_values.data, found_lengths.data,
                runs.data, count);
        CHECK(found_values.read(runs.read()[0]) == values);
        CHECK(found_lengths.read(runs.read()[0]) == lengths);
    }
}

struct IsOdd {
    __host__ __device__ bool operator()(uint32_t key) const
    {
        return key & 1;
    }
};

TEST(cub_selects)
{
    for (int count : SIZES) {
        Keys keys = random_keys(count), odd;
        std::copy_if(keys.begin(), keys.end(), std::back_inserter(odd), IsOdd());
        Buffer<uint32_t> in(keys), out(count), selected(1);
        RUN_CUB(cub::DeviceSelect::If, in.data, out.data, selected.data, count, IsOdd());
        CHECK(out.read(selected.read()[0]) == odd);
    }
}

TEST(cub_scans_and_reduces)
{
    for (int count : SIZES) {
        Keys keys = random_keys(count);
        Buffer<uint32_t> in(keys), sums(count), total(1);
        RUN_CUB(cub::DeviceScan::InclusiveSum, in.data, sums.data, count);
        RUN_CUB(cub::DeviceReduce::Sum, in.data, total.data, count);
        std::partial_sum(keys.begin(), keys.end(), keys.begin());
        CHECK(sums.read() == keys);
        CHECK(total.read()[0] == keys.back());
    }
}

TEST(thrust_sorts_transforms_scans_and_copies)
{
    for (int count : SIZES) {
        Keys keys = random_keys(count), found(count);
        Buffer<uint32_t> buffer(count), flags(count);
        thrust::device_ptr<uint32_t> sorted(buffer.data), ranks(flags.data);
        thrust::copy(keys.begin(), keys.end(), sorted);
        thrust::sort(sorted, sorted + count);
        thrust::transform(sorted, sorted + count, ranks, IsOdd());
        thrust::exclusive_scan(ranks, ranks + count, ranks);
        thrust::copy(ranks, ranks + count, found.begin());

        std::sort(keys.begin(), keys.end());
        CHECK(buffer.read() == keys);
        std::transform(keys.begin(), keys.end(), keys.begin(), IsOdd());
        std::exclusive_scan(keys.begin(), keys.end(), keys.begin(), 0U);
        CHECK(found == keys);
    }
}
