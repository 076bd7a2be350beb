#include "cuda/extract.cuh"

namespace
{

constexpr unsigned WHOLE_WARP = 0xffffffff;

/* What a set of keys has in common. All zeros is the empty set. */
struct Summary {
    using Word = unsigned long long; /* as the atomics spell uint64_t */

    Word highest;
    Word highest_inverse; /* of ~key, which gives the lowest */
    Word ones;            /* bits that are set in some key */
    Word zeros;           /* bits that are clear in some key */
    uint32_t keys;
    uint32_t saw_nan;

    __host__ __device__ void add(const Summary &other)
    {
        highest = other.highest > highest ? other.highest : highest;
        highest_inverse =
            other.highest_inverse > highest_inverse ? other.highest_inverse : highest_inverse;
        ones |= other.ones;
        zeros |= other.zeros;
        keys += other.keys;
        saw_nan |= other.saw_nan;
    }

    __device__ void add_atomically(const Summary &other)
    {
        atomicMax(&highest, other.highest);
        atomicMax(&highest_inverse, other.highest_inverse);
        atomicOr(&ones, other.ones);
        atomicOr(&zeros, other.zeros);
        atomicAdd(&keys, other.keys);
        atomicOr(&saw_nan, other.saw_nan);
    }

    __device__ Summary of_lane_at(unsigned distance) const
    {
        auto fetch = [=](auto field) { return __shfl_xor_sync(WHOLE_WARP, field, distance); };
        return {fetch(highest), fetch(highest_inverse), fetch(ones), fetch(zeros),
                fetch(keys),    fetch(saw_nan)};
    }

    KeyRange range() const
    {
        uint64_t lowest = ~highest_inverse;
        uint64_t varying = ones & zeros;
        if (varying == 0)
            return {lowest, 0, 0};
        auto shift = static_cast<unsigned>(__builtin_ctzll(varying));
        return {lowest, shift, (highest - lowest) >> shift};
    }
};

template <typename Reader>
__global__ void summarize(const SHARED_PARAMETER KeySource source, Summary *totals)
{
    Summary mine{};
    bool saw_nan = Reader::for_each(source, [&](uint32_t, uint64_t key) {
        mine.add({key, ~key, key, ~key, 1, 0});
    });
    mine.saw_nan = saw_nan;
    for (unsigned distance = WARP_LANES / 2; distance > 0; distance /= 2)
        mine.add(mine.of_lane_at(distance));
    if (threadIdx.x % WARP_LANES == 0)
        totals[this_page()].add_atomically(mine);
}

/* Without a cursor every pixel counts, and its key can keep its place. */
template <typename Reader, typename Offset>
__global__ void store_keys(const SHARED_PARAMETER KeySource source, KeyRange range,
                           uint64_t page_step, uint32_t *cursor, Offset *offsets)
{
    Reader::for_each(source, [&](uint32_t pixel, uint64_t key) {
        uint32_t place =
            cursor == nullptr ? this_page() * source.pixels.count + pixel : atomicAdd(cursor, 1);
        offsets[place] = static_cast<Offset>(this_page() * page_step + range.offset_of(key));
    });
}

} // namespace

KeyScan scan_key_range(Workspace &work, const KeySource &source, PageCounts hists)
{
    auto *totals = work.reserve_zeroed<Summary>(Buffer::KEY_SCAN, source.pages);
    dim3 grid = work.grid_for(source.pixels.count, source.pages);
    with_key_reader(source.spec, [&](auto reader) {
        summarize<decltype(reader)><<<grid, THREADS_PER_BLOCK, 0, work.stream>>>(source, totals);
    });
    check_launch("scan the range of the keys");
    std::vector<Summary> pages = work.stream.fetch(totals, source.pages);
    Summary all{};
    for (uint32_t page = 0; page < source.pages; page++) {
        all.add(pages[page]);
        hists[page].saw_nan = pages[page].saw_nan != 0;
    }
    return {all.keys, all.range()};
}

template <typename Offset>
Offset *extract_keys(Workspace &work, const KeySource &source, uint32_t count,
                     const KeyRange &range)
{
    auto *offsets = work.reserve<Offset>(Buffer::KEYS, count);
    bool drops_some = count < source.pixels.count * source.pages;
    uint64_t page_step = source.pages > 1 ? uint64_t{1} << range.bits() : 0;
    auto *cursor = drops_some ? work.reserve_zeroed<uint32_t>(Buffer::CURSOR, 1) : nullptr;
    dim3 grid = work.grid_for(source.pixels.count, source.pages);
    auto launch = [&](auto reader) {
        store_keys<decltype(reader)><<<grid, THREADS_PER_BLOCK, 0, work.stream>>>(
            source, range, page_step, cursor, offsets);
    };
    /* Of the common types, only a batch of floats makes keys beyond 32 bits. */
    if constexpr (sizeof(Offset) > sizeof(uint32_t))
        launch(AnyKeyReader{});
    else
        with_key_reader(source.spec, launch);
    check_launch("extract the keys");
    return offsets;
}

template uint32_t *extract_keys(Workspace &, const KeySource &, uint32_t, const KeyRange &);
template uint64_t *extract_keys(Workspace &, const KeySource &, uint32_t, const KeyRange &);
