/* Counting keys that differ in few bits: a counter for each. */
#include "cuda/count.h"
#include "cuda/extract.cuh"

#include <algorithm>

namespace
{

/* The part of a table that each thread block keeps in its shared memory. Lanes that add to one
 * counter take turns, so a small table comes in copies, interleaved so that they share no bank. */
struct Window {
    uint32_t entries;
    uint32_t copies; /* a power of two */
};

/* Atomics on one counter take turns, so a thread adds a run of equal keys at once. Flat areas,
 * which would be the slowest, become the fastest. */
template <typename Reader, typename Add>
__device__ bool for_each_run(const KeySource &source, const KeyRange &range, Add add)
{
    uint32_t entry = 0;
    uint32_t run = 0;
    bool saw_nan = Reader::for_each(source, [&](uint32_t, uint64_t key) {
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
    return saw_nan;
}

/* Around the page's middle pixel, which for 12-bit data in 16 bits holds every key. */
template <typename Reader>
__device__ uint32_t start_of_window(const KeySource &source, const KeyRange &range, Window window)
{
    uint64_t key = 0;
    Reader::read(source, source.pixels.count / 2, key);
    auto middle = static_cast<uint32_t>(min(range.offset_of(key), range.last_offset));
    return min(middle - min(middle, window.entries / 2), range.entries() - window.entries);
}

/* Each page's table ends with one more entry, which is set if it has a NaN. */
template <typename Reader, typename Count>
__global__ void fill_table(const SHARED_PARAMETER KeySource source, KeyRange range, Window window,
                           Count *tables, size_t page_stride)
{
    extern __shared__ uint32_t shared[];
    for (uint32_t i = threadIdx.x; i < window.entries * window.copies; i += blockDim.x)
        shared[i] = 0;
    __syncthreads();

    Count *table = tables + this_page() * page_stride;
    uint32_t *own_copy = shared + (threadIdx.x & (window.copies - 1));
    uint32_t start = start_of_window<Reader>(source, range, window);
    bool saw_nan = for_each_run<Reader>(source, range, [&](uint32_t entry, uint32_t run) {
        uint32_t place = (entry - start) * window.copies;
        if (entry - start < window.entries)
            atomicAdd(&own_copy[place], run);
        else
            atomicAdd(&table[entry], Count{run});
    });
    if (saw_nan)
        atomicOr(&table[range.entries()], Count{1});

    __syncthreads();
    for (uint32_t entry = threadIdx.x; entry < window.entries; entry += blockDim.x) {
        uint32_t sum = 0;
        /* Each thread starts at another copy, so that they read different banks. */
        for (uint32_t copy = 0; copy < window.copies; copy++)
            sum += shared[entry * window.copies + ((copy + entry) & (window.copies - 1))];
        if (sum > 0)
            atomicAdd(&table[start + entry], Count{sum});
    }
}

/* Clearing and adding up the copies must cost less than counting a thread block's pixels. */
Window window_for(uint32_t entries, uint32_t pixels_per_block)
{
    Window window{std::min(entries, SHARED_TABLE_ENTRIES), 1};
    while (window.copies < WARP_LANES &&
           2 * window.copies * window.entries <= std::min(SHARED_TABLE_ENTRIES, pixels_per_block))
        window.copies *= 2;
    return window;
}

/* A table is small: compacting it here spares a kernel and a second round trip. */
template <typename Count>
void add_used_entries(const Count *table, const KeyRange &range, struct key_counts &hist)
{
    uint32_t entries = range.entries();
    reserve_rows(hist, entries - std::count(table, table + entries, Count{0}));
    for (uint32_t entry = 0; entry < entries; entry++)
        if (table[entry] > 0)
            add_row(hist, range.key_at(entry), table[entry]);
    hist.saw_nan = table[entries] != 0;
}

template <typename Count>
void fill_tables(Workspace &work, const KeySource &source, const KeyRange &range, Count *tables,
                 size_t page_stride)
{
    dim3 grid = work.grid_for(source.pixels.count, source.pages, BLOCKS_WITH_TABLES);
    Window window = window_for(range.entries(), source.pixels.count / grid.x);
    size_t shared_bytes = size_t{window.entries} * window.copies * sizeof(uint32_t);
    with_key_reader(source.spec, [&](auto reader) {
        /* Only integers stay on the GPU. */
        if constexpr (sizeof(Count) == sizeof(uint32_t) ||
                      !std::is_same_v<decltype(reader), KeyReader<SPARSEHIST_F32, 1>>)
            fill_table<decltype(reader)><<<grid, THREADS_PER_BLOCK, shared_bytes, work.stream>>>(
                source, range, window, tables, page_stride);
    });
    check_launch("fill the table");
}

} // namespace

void count_by_table(Workspace &work, const KeySource &source, const KeyRange &range,
                    PageCounts hists)
{
    size_t each = size_t{range.entries()} + 1;
    auto *tables = work.reserve_zeroed<uint32_t>(Buffer::COUNTS, each * source.pages);
    fill_tables(work, source, range, tables, each);
    std::vector<uint32_t> filled = work.stream.fetch(tables, each * source.pages);
    for (uint32_t page = 0; page < source.pages; page++)
        add_used_entries(&filled[page * each], range, hists[page]);
}

void add_to_tables(Workspace &work, const KeySource &source, ResidentCount *tables,
                   size_t page_stride)
{
    fill_tables(work, source, KeyRange::of_bits(key_bits(&source.spec)), tables, page_stride);
}

void read_tables(Workspace &work, const count_job &job, uint32_t pages,
                 const histogram_handle &histogram)
{
    size_t count = size_t{pages} * job.spec_count;
    std::vector<ResidentCount> tables =
        work.stream.fetch(static_cast<const ResidentCount *>(histogram.resident->memory.data),
                          count * table_length(job));
    for (size_t i = 0; i < count; i++)
        add_used_entries(&tables[i * table_length(job)], KeyRange::of_bits(key_bits(job.specs)),
                         histogram.hists[i]);
}
