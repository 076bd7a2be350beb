/* The two fast ways to count. Both work on a key's offset in the surveyed range, so their cost
 * follows the bits that vary and not the sample type. */
#include "count.h"
#include "extract.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_run_length_encode.cuh>

#include <algorithm>

namespace
{

/* Atomics on one counter take turns, so a thread adds a run of equal keys at once. Flat areas,
 * which would be the slowest, become the fastest. */
template <typename Reader, typename Add>
__device__ void for_each_run(const KeySource &source, const KeyRange &range, Add add)
{
    uint32_t entry = 0;
    uint32_t run = 0;
    Reader::for_each(source, [&](uint32_t, uint64_t key) {
        auto next = static_cast<uint32_t>(range.offset_of(key));
        if (next != entry && run > 0) {
            add(entry, run);
            run = 0;
        }
        entry = next;
        run++;
    });
    if (run > 0)
        add(entry, run);
}

/* With `shared_entries`, each group counts in a table of its own and adds that to `table`. */
template <typename Reader>
__global__ void fill_table(const SHARED_PARAMETER KeySource source, KeyRange range,
                           uint32_t shared_entries, uint32_t *table)
{
    extern __shared__ uint32_t shared_table[];
    for (uint32_t entry = threadIdx.x; entry < shared_entries; entry += blockDim.x)
        shared_table[entry] = 0;
    __syncthreads();

    for_each_run<Reader>(source, range, [&](uint32_t entry, uint32_t run) {
        if (shared_entries > 0)
            atomicAdd(&shared_table[entry], run);
        else
            atomicAdd(&table[entry], run);
    });

    __syncthreads();
    for (uint32_t entry = threadIdx.x; entry < shared_entries; entry += blockDim.x)
        if (shared_table[entry] > 0)
            atomicAdd(&table[entry], shared_table[entry]);
}

/* A table is at most 256 KiB: compacting it here spares a kernel and a second round trip. */
void add_used_entries(const std::vector<uint32_t> &table, const KeyRange &range,
                      struct tally &tally)
{
    reserve_rows(tally, table.size() - std::count(table.begin(), table.end(), 0U));
    for (size_t entry = 0; entry < table.size(); entry++)
        if (table[entry] > 0)
            add_row(tally, range.key_at(entry), table[entry]);
}

/* A CUB call without scratch memory only says how much it needs. */
template <typename Call> void run_cub(Workspace &work, const char *action, Call call)
{
    size_t bytes = 0;
    check(call(nullptr, bytes), action);
    check(call(work.reserve<uint8_t>(Buffer::SCRATCH, bytes), bytes), action);
}

template <typename Offset>
void sort_and_encode(Workspace &work, const KeySource &source, const Survey &survey,
                     struct tally &tally)
{
    auto count = static_cast<int>(survey.keys);
    auto bits = static_cast<int>(std::max(survey.range.bits(), 1U));
    cub::DoubleBuffer<Offset> keys(extract_keys<Offset>(work, source, survey.keys, survey.range),
                                   work.reserve<Offset>(Buffer::SPARE_KEYS, survey.keys));
    run_cub(work, "sort the keys", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, count, 0, bits, work.stream);
    });

    auto *lengths = work.reserve<uint32_t>(Buffer::COUNTS, survey.keys);
    auto *run_count = work.reserve<uint32_t>(Buffer::CURSOR, 1);
    run_cub(work, "measure the runs", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys.Current(), keys.Alternate(),
                                                  lengths, run_count, count, work.stream);
    });

    uint32_t runs = work.stream.fetch(run_count, 1).front();
    std::vector<Offset> offsets = work.stream.fetch(keys.Alternate(), runs);
    std::vector<uint32_t> counts = work.stream.fetch(lengths, runs);
    reserve_rows(tally, runs);
    for (uint32_t run = 0; run < runs; run++)
        add_row(tally, survey.range.key_at(offsets[run]), counts[run]);
}

} // namespace

void count_by_table(Workspace &work, const KeySource &source, const Survey &survey,
                    struct tally &tally)
{
    auto entries = static_cast<uint32_t>(survey.range.last_offset + 1);
    auto *table = work.reserve_zeroed<uint32_t>(Buffer::COUNTS, entries);
    uint32_t shared_entries = entries <= SHARED_TABLE_ENTRIES ? entries : 0;
    size_t shared_bytes = shared_entries * sizeof *table;
    unsigned groups = work.groups_for(source.pixels.count);
    with_key_reader(source.recipe, [&](auto reader) {
        fill_table<decltype(reader)><<<groups, THREADS_PER_GROUP, shared_bytes, work.stream>>>(
            source, survey.range, shared_entries, table);
    });
    check_launch("fill the table");
    add_used_entries(work.stream.fetch(table, entries), survey.range, tally);
}

void count_by_sort(Workspace &work, const KeySource &source, const Survey &survey,
                   struct tally &tally)
{
    if (survey.range.bits() <= 32)
        sort_and_encode<uint32_t>(work, source, survey, tally);
    else
        sort_and_encode<uint64_t>(work, source, survey, tally);
}

/* CUB loads an empty kernel to learn its target, and remembers the outcome for good, a failure on
 * a full card too. So it is left to remember only once that is known to work. */
cudaError_t load_a_kernel()
{
    int version = 0;
    cudaError_t result = cub::PtxVersionUncached(version);
    return result == cudaSuccess ? cub::PtxVersion(version) : result;
}
