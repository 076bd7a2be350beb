/* Counting keys that differ in many bits. Only those bits are sorted, whatever the sample type. */
#include "cuda/count.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_run_length_encode.cuh>

#include <algorithm>

namespace
{

/* A CUB call without scratch memory only says how much it needs. */
template <typename Call> void run_cub(Workspace &work, const char *action, Call call)
{
    size_t bytes = 0;
    check(call(nullptr, bytes), action);
    check(call(work.reserve<uint8_t>(Buffer::SCRATCH, bytes), bytes), action);
}

/* The runs ascend, so those of a page lie together. */
template <typename Offset>
void add_runs(const std::vector<Offset> &offsets, const std::vector<uint32_t> &lengths,
              const KeyRange &range, uint32_t pages, PageCounts hists)
{
    auto start = offsets.begin();
    for (uint32_t page = 0; page < pages; page++) {
        uint64_t base = page == 0 ? 0 : uint64_t{page} << range.bits();
        auto end = std::upper_bound(start, offsets.end(), base + range.last_offset);
        reserve_rows(hists[page], end - start);
        struct key_counts rows = hists[page]; /* a copy stays in registers */
        for (; start != end; ++start)
            add_row(rows, range.key_at(*start - base), lengths[start - offsets.begin()]);
        hists[page] = rows;
    }
}

template <typename Offset>
void sort_and_encode(Workspace &work, const KeySource &source, const KeyScan &scan,
                     PageCounts hists)
{
    auto count = static_cast<int>(scan.keys);
    auto bits = static_cast<int>(std::max(scan.sorted_bits(source.pages), 1U));
    cub::DoubleBuffer<Offset> keys(extract_keys<Offset>(work, source, scan.keys, scan.range),
                                   work.reserve<Offset>(Buffer::SPARE_KEYS, scan.keys));
    run_cub(work, "sort the keys", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, count, 0, bits, work.stream);
    });

    auto *lengths = work.reserve<uint32_t>(Buffer::COUNTS, scan.keys);
    auto *run_count = work.reserve<uint32_t>(Buffer::CURSOR, 1);
    run_cub(work, "measure the runs", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys.Current(), keys.Alternate(),
                                                  lengths, run_count, count, work.stream);
    });

    uint32_t runs = work.stream.fetch(run_count, 1).front();
    std::vector<Offset> offsets = work.stream.fetch(keys.Alternate(), runs);
    add_runs(offsets, work.stream.fetch(lengths, runs), scan.range, source.pages, hists);
}

} // namespace

void count_by_sort(Workspace &work, const KeySource &source, const KeyScan &scan, PageCounts hists)
{
    if (scan.sorted_bits(source.pages) <= 32)
        sort_and_encode<uint32_t>(work, source, scan, hists);
    else
        sort_and_encode<uint64_t>(work, source, scan, hists);
}

/* CUB loads an empty kernel to learn its target, and remembers the outcome for good, a failure on
 * a full GPU too. So it is left to remember only once that is known to work. */
cudaError_t load_a_kernel()
{
    int version = 0;
    cudaError_t result = cub::PtxVersionUncached(version);
    return result == cudaSuccess ? cub::PtxVersion(version) : result;
}
