#include "cuda/count.h"

#include <cstdlib>

namespace
{

/* A batch's tables all cross the bus, and repay that later than one does. */
constexpr uint32_t BATCH_TABLE_PENALTY = 16;

enum method method_for(sparsehist_algorithm algorithm, const KeyRange &range, uint64_t keys,
                       uint32_t pages)
{
    return choose_method(algorithm, range.bits(),
                         pages > 1 ? keys / pages / BATCH_TABLE_PENALTY : keys);
}

enum method count_series(Workspace &work, const KeySource &source, sparsehist_algorithm algorithm,
                         PageCounts hists)
{
    /* A key range scan would be a second pass over the pixels, for a table that is small anyway. */
    KeyRange whole = KeyRange::of_bits(key_bits(&source.spec));
    if (method_for(algorithm, whole, uint64_t{source.pixels.count} * source.pages, source.pages) ==
        METHOD_TABLE) {
        count_by_table(work, source, whole, hists);
        return METHOD_TABLE;
    }

    KeyScan scan = scan_key_range(work, source, hists);
    enum method method = method_for(algorithm, scan.range, scan.keys, source.pages);
    if (scan.keys == 0)
        return method;
    if (method == METHOD_TABLE) {
        count_by_table(work, source, scan.range, hists);
    } else if (source.pages > 1 &&
               (method == METHOD_PAPER || scan.sorted_bits(source.pages) > 64)) {
        for (uint32_t page = 0; page < source.pages; page++)
            count_series(work, source.page(page), algorithm, {&hists[page], 0});
    } else if (method == METHOD_SORT) {
        count_by_sort(work, source, scan, hists);
    } else {
        count_as_published(work, source, scan, hists[0]);
    }
    return method;
}

/* False if the GPU has no room to keep the tables. */
bool count_resident(Workspace &work, const count_job &job, KeySource source,
                    histogram_handle &histogram)
{
    size_t page_stride = table_length(job) * job.spec_count;
    if (histogram.resident == nullptr) {
        size_t bytes = page_stride * source.pages * sizeof(ResidentCount);
        histogram.resident = work.make_resident(bytes);
        if (histogram.resident == nullptr)
            return false;
        work.stream.clear(histogram.resident->memory.data, bytes);
    }
    auto *tables = static_cast<ResidentCount *>(histogram.resident->memory.data);
    for (uint32_t series = 0; series < job.spec_count; series++) {
        source.spec = job.specs[series];
        add_to_tables(work, source, tables + series * table_length(job), page_stride);
    }
    return true;
}

} // namespace

enum method count_block(Workspace &work, const count_job &job, const struct block &block,
                        histogram_handle &histogram)
{
    KeySource source{
        source_of(work, block, job.specs[0].type), mask_of(work, block), block.pages, {}};
    if (job.may_stay && count_resident(work, job, source, histogram))
        return METHOD_TABLE;
    auto count = [&](uint32_t series) {
        source.spec = job.specs[series];
        return count_series(work, source, job.algorithm,
                            {histogram.hists + series, job.spec_count});
    };
    enum method first = count(0);
    for (uint32_t series = 1; series < job.spec_count; series++)
        count(series);
    return first;
}

void reserve_rows(struct key_counts &hist, size_t rows)
{
    if (rows == 0)
        return;
    hist.keys = static_cast<uint64_t *>(malloc(rows * sizeof *hist.keys));
    hist.counts = static_cast<uint64_t *>(malloc(rows * sizeof *hist.counts));
    if (hist.keys == nullptr || hist.counts == nullptr)
        throw std::bad_alloc();
}
