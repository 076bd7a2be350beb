/* Building LUTs from resident histograms: a thread block for each, and one scan for its CDF. */
#include "cuda/count.h"
#include "cuda/kernel.cuh"
#include "cuda/stages.h"
#include "pixel/cdf.h"

#include <cub/block/block_scan.cuh>

namespace
{

struct LutBatch {
    const ResidentCount *tables;
    uint32_t series;          /* of each page */
    uint32_t pooled;          /* series that add up to one LUT: 1, or all if they are linked */
    const uint32_t *channels; /* of each series; NULL if that is its own number */
    enum map_mode mode;

    /* A resident curve, in this order. */
    struct mapping *mappings; /* by page */
    channel_curve *curves;    /* by page and colour channel; zeroed */
    uint8_t *luts;
};

struct JoinSummaries {
    __device__ count_summary operator()(const count_summary &low, const count_summary &high) const
    {
        return join_summaries(low, high);
    }
};

/* Points the page's curves to a LUT, or with NULL leaves them to keep the samples. */
__device__ void publish(const LutBatch &batch, struct mapping mapping, const uint8_t *lut,
                        uint32_t highest)
{
    channel_curve *curves = batch.curves + size_t{this_page()} * mapping.color_channels;
    for (uint32_t i = 0; lut != nullptr && i < batch.pooled; i++) {
        uint32_t series = blockIdx.x + i;
        channel_curve &curve = curves[batch.channels == nullptr ? series : batch.channels[series]];
        curve.form = CURVE_LUT;
        curve.lut = lut;
    }
    mapping.curves = curves;
    if (lut != nullptr && batch.mode != MAP_EACH) {
        mapping.mode = batch.mode;
        mapping.curve_count = 1;
        mapping.tone.input_scale = tone_scale(highest);
    }
    if (blockIdx.x == 0)
        batch.mappings[this_page()] = mapping;
}

/* Each thread takes a run of keys. Nodata is left to the kernel that applies the LUT. */
__global__ void build_equalize_luts(const SHARED_PARAMETER LutBatch batch,
                                    const SHARED_PARAMETER struct mapping mapping)
{
    using Scan = cub::BlockScan<count_summary, THREADS_PER_BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage scratch;
    __shared__ uint32_t highest; /* luma, as luma_range_of() has it */
    if (threadIdx.x == 0)
        highest = UINT32_MAX;
    __syncthreads();
    const size_t keys = type_last_key(mapping.input) + 1;
    const uint32_t first = threadIdx.x * (keys / THREADS_PER_BLOCK);
    const uint32_t end = first + keys / THREADS_PER_BLOCK;
    const ResidentCount *tables =
        batch.tables + (size_t{this_page()} * batch.series + blockIdx.x) * (keys + 1);
    auto count_of = [&](uint32_t key) {
        uint64_t count = tables[key];
#pragma unroll 1
        for (uint32_t i = 1; i < batch.pooled; i++)
            count += tables[i * (keys + 1) + key];
        return count;
    };

    count_summary own{};
    for (uint32_t key = first; key < end; key++) {
        if (uint64_t count = count_of(key); count > 0)
            own = join_summaries(own, {count, count, count, 0, key});
    }
    count_summary below;
    count_summary all;
    Scan(scratch).ExclusiveScan(own, below, count_summary{}, JoinSummaries{}, all);

    const size_t bytes = type_bytes(mapping.output);
    uint8_t *lut = batch.luts + (size_t{this_page()} * gridDim.x + blockIdx.x) * keys * bytes;
    const bool is_flat = all.second_highest == 0;
    const uint64_t denominator = equalize_denominator(all, batch.mode == MAP_VALUE);
    const uint64_t lowest_sample = sample_of_key(mapping.input, 0);
    uint64_t cdf = below.total;
    uint64_t level = 0;
    uint64_t previous = below.highest_key;
    for (uint32_t key = first; !is_flat && key < end; key++) {
        uint64_t count = count_of(key);
        if (count > 0 && tone_is_gap(mapping.input, static_cast<double>(previous), key,
                                     all.total - cdf, all.total))
            atomicMin(&highest, static_cast<uint32_t>(previous));
        previous = count > 0 ? key : previous;
        cdf += count;
        if (count > 0 || key == first)
            level = equalize_level(mapping.output, TRANSFER_NONE, cdf, all.lowest, denominator);
        store_at(mapping.output, lut + (key ^ lowest_sample) * bytes, level);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        publish(batch, mapping, is_flat ? nullptr : lut,
                min(highest, static_cast<uint32_t>(all.highest_key)));
}

const uint32_t *upload_channels(Workspace &work, const build_job &job)
{
    const uint32_t count = job.count.spec_count;
    if (job.mode != MAP_EACH || job.count.specs[count - 1].channels[0] == count - 1)
        return nullptr;
    std::vector<uint32_t> channels(count);
    for (uint32_t series = 0; series < count; series++)
        channels[series] = job.count.specs[series].channels[0];
    auto *on_gpu = work.reserve<uint32_t>(Buffer::GEOMETRY, count);
    work.stream.upload(on_gpu, channels.data(), count * sizeof *on_gpu);
    return on_gpu;
}

} // namespace

void build_luts(Workspace &work, const build_job &job, const resident &histogram, resident *&curves)
{
    static_assert(256 % THREADS_PER_BLOCK == 0, "the threads share the keys evenly");
    const struct mapping &mapping = *job.mapping;
    const uint32_t series = job.count.spec_count;
    const dim3 grid{job.is_linked ? 1 : series, job.pages};
    const size_t mapping_bytes = job.pages * sizeof(struct mapping);
    const size_t curve_bytes = size_t{job.pages} * mapping.color_channels * sizeof(channel_curve);
    const size_t lut_bytes = size_t{grid.x} * grid.y * type_bytes(mapping.output)
                             << type_bits(mapping.input);
    const uint32_t *channels = upload_channels(work, job);
    curves = work.make_resident(mapping_bytes + curve_bytes + lut_bytes);
    if (curves == nullptr)
        return;
    auto *memory = static_cast<uint8_t *>(curves->memory.data);
    work.stream.clear(memory + mapping_bytes, curve_bytes);
    LutBatch batch{static_cast<const ResidentCount *>(histogram.memory.data),
                   series,
                   series / grid.x,
                   channels,
                   job.mode,
                   reinterpret_cast<struct mapping *>(memory),
                   reinterpret_cast<channel_curve *>(memory + mapping_bytes),
                   memory + mapping_bytes + curve_bytes};
    build_equalize_luts<<<grid, THREADS_PER_BLOCK, 0, work.stream>>>(batch, mapping);
    check_launch("build the LUTs");
}
