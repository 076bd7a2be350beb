/* CLAHE's second pass: each pixel is counted in its tile's bin. */
#include "cuda/stages.h"

#include "cuda/curves.h"
#include "cuda/extract.cuh"

#include <algorithm>

namespace
{

/* A column or a row of the block, and a tile that it counts in. Padding lists some twice. */
struct Line {
    uint32_t pixel;
    uint32_t tile;
};

std::vector<Line> lines_of(const segments &axis, uint64_t origin, uint32_t extent)
{
    std::vector<Line> lines;
    for (uint64_t index = 0; index < axis.count; index++) {
        segment part = segment_in_block(axis.items[index], origin, extent);
        for (uint64_t pixel = part.start; pixel < part.end; pixel++)
            lines.push_back({static_cast<uint32_t>(pixel), part.tile});
    }
    return lines;
}

struct Lattice {
    const Line *columns;
    const Line *rows;
    uint32_t column_count;
    uint64_t points;
    uint32_t width; /* of the block */
    uint32_t tile_columns;
    size_t page_bins; /* from one page's counts to the next's */
};

template <typename Reader>
__global__ void fill_bins(const SHARED_PARAMETER KeySource source, Lattice lattice,
                          const struct binning *binnings, uint32_t *bins)
{
    const struct binning *binning = &binnings[this_page()];
    uint64_t points = binning->bins > 0 ? lattice.points : 0;
    bins += this_page() * lattice.page_bins;
    for (uint64_t point = thread_index(); point < points; point += thread_count()) {
        Line column = lattice.columns[point % lattice.column_count];
        Line row = lattice.rows[point / lattice.column_count];
        uint32_t pixel = row.pixel * lattice.width + column.pixel;
        uint64_t key = 0;
        if (Reader::counts(source, pixel, key)) {
            size_t tile = size_t{row.tile} * lattice.tile_columns + column.tile;
            uint32_t bin = bin_of_key(Reader::type_of(source), binning, key);
            atomicAdd(&bins[tile * binning->bins + bin], 1);
        }
    }
}

/* Only the rows of tiles that a block touches are counted and fetched. */
struct TileRows {
    uint32_t first;
    uint32_t count;
};

TileRows renumber(std::vector<Line> &rows)
{
    auto by_tile = [](Line a, Line b) { return a.tile < b.tile; };
    auto [lowest, highest] = std::minmax_element(rows.begin(), rows.end(), by_tile);
    TileRows touched{lowest->tile, highest->tile - lowest->tile + 1};
    for (Line &row : rows)
        row.tile -= touched.first;
    return touched;
}

} // namespace

void count_tiles(Workspace &work, const tile_job &job, const struct block &block)
{
    const uint32_t series_count = job.count.spec_count;
    const sparsehist_type type = job.count.specs->type;
    std::vector<Line> columns = lines_of(job.x, block.x, block.width);
    std::vector<Line> rows = lines_of(job.y, block.y, block.height);
    const TileRows touched = renumber(rows);

    /* By series and page; without bins where the samples are kept. */
    std::vector<struct binning> binnings(size_t{series_count} * block.pages);
    auto counts_of = [&](size_t i) {
        return job.counts[i % block.pages * series_count + i / block.pages];
    };
    StagingBuffer staging;
    uint32_t max_bins = 0;
    for (size_t i = 0; i < binnings.size(); i++) {
        if (counts_of(i).binning != nullptr)
            binnings[i] = *counts_of(i).binning;
        max_bins = std::max(max_bins, binnings[i].bins);
        add_places(staging, binnings[i], type);
    }
    if (max_bins == 0)
        return;
    staging.add(binnings);
    staging.add(columns);
    staging.add(rows);
    staging.reserve(work, Buffer::GEOMETRY);
    for (struct binning &each : binnings)
        each.places = staging.on_gpu(each.places);
    staging.send(work.stream);

    const size_t tile_count = size_t{touched.count} * job.columns;
    Lattice lattice{staging.on_gpu(columns.data()),
                    staging.on_gpu(rows.data()),
                    static_cast<uint32_t>(columns.size()),
                    uint64_t{columns.size()} * rows.size(),
                    block.width,
                    job.columns,
                    tile_count * max_bins};
    KeySource source{source_of(work, block, type), mask_of(work, block), block.pages, {}};
    auto *bins = work.reserve_zeroed<uint32_t>(Buffer::COUNTS, lattice.page_bins * binnings.size());
    dim3 grid = work.grid_for(source.pixels.count, block.pages);
    for (size_t series = 0; series < series_count; series++) {
        source.spec = job.count.specs[series];
        size_t first = series * block.pages;
        with_key_reader(source.spec, [&](auto reader) {
            fill_bins<decltype(reader)><<<grid, THREADS_PER_BLOCK, 0, work.stream>>>(
                source, lattice, staging.on_gpu(binnings.data()) + first,
                bins + first * lattice.page_bins);
        });
        check_launch("count the tiles");
    }

    /* Nothing is added until nothing can fail. */
    std::vector<uint32_t> filled = work.stream.fetch(bins, lattice.page_bins * binnings.size());
    for (size_t i = 0; i < binnings.size(); i++) {
        uint64_t *sums = counts_of(i).bins;
        size_t skipped = size_t{touched.first} * job.columns * binnings[i].bins;
        for (size_t bin = 0; bin < tile_count * binnings[i].bins; bin++)
            sums[skipped + bin] += filled[i * lattice.page_bins + bin];
    }
}
