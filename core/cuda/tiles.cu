/* CLAHE's second pass: each pixel is counted in its tile's bin. */
#include "tiles.h"

#include "curves.h"
#include "extract.cuh"

#include <algorithm>

namespace
{

/* A column or a row of the block, and a tile that it counts in. Padding lists some twice. */
struct Line {
    uint32_t pixel;
    uint32_t tile;
};

std::vector<Line> lines_of(const tile_axis &axis, uint64_t origin, uint32_t extent)
{
    std::vector<Line> lines;
    for (uint64_t index = 0; index < axis_pieces(axis); index++) {
        struct piece piece = piece_in_block(axis, index, origin, extent);
        for (uint32_t i = 0; i < piece.size; i++)
            lines.push_back({piece.start + i, piece.tile});
    }
    return lines;
}

struct Lattice {
    const Line *columns;
    const Line *rows;
    uint32_t column_count;
    uint64_t points;
    uint32_t width; /* of the block */
    uint32_t tiles_across;
    size_t page_bins; /* from one page's counts to the next's */
};

template <typename Reader>
__global__ void fill_bins(const SHARED_PARAMETER KeySource source, Lattice lattice,
                          const struct tiles *all_tiles, uint32_t *bins)
{
    const struct tiles *tiles = &all_tiles[this_page()];
    uint64_t points = tiles->bins > 0 ? lattice.points : 0;
    bins += this_page() * lattice.page_bins;
    for (uint64_t point = thread_index(); point < points; point += thread_count()) {
        Line column = lattice.columns[point % lattice.column_count];
        Line row = lattice.rows[point / lattice.column_count];
        uint32_t pixel = row.pixel * lattice.width + column.pixel;
        uint64_t key = 0;
        if (Reader::counts(source, pixel, key)) {
            size_t tile = size_t{row.tile} * lattice.tiles_across + column.tile;
            uint32_t bin =
                bin_of_key(Reader::type_of(source), tiles, source.recipe.kind != KEY_PACKED, key);
            atomicAdd(&bins[tile * tiles->bins + bin], 1);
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
    const uint32_t series_count = job.count.recipe_count;
    const sparsehist_type type = job.count.recipes->type;
    std::vector<Line> columns = lines_of(job.across, block.x, block.width);
    std::vector<Line> rows = lines_of(job.down, block.y, block.height);
    const TileRows touched = renumber(rows);

    /* By series and page; without bins where the samples are kept. */
    std::vector<struct tiles> tiles(size_t{series_count} * block.pages);
    Parcel parcel;
    uint32_t most_bins = 0;
    for (size_t i = 0; i < tiles.size(); i++) {
        const struct tiles *own =
            tiles_of_series(job.mappings[i % block.pages], &job.count.recipes[i / block.pages]);
        tiles[i] = own != nullptr ? *own : tiles[i];
        most_bins = std::max(most_bins, tiles[i].bins);
        add_places(parcel, tiles[i], type);
    }
    if (most_bins == 0)
        return;
    parcel.add(tiles);
    parcel.add(columns);
    parcel.add(rows);
    parcel.reserve(work, Buffer::GEOMETRY);
    for (struct tiles &each : tiles)
        point_to_card(each, parcel);
    parcel.send(work.stream);

    const size_t tile_count = size_t{touched.count} * job.across.tiles;
    Lattice lattice{parcel.on_card(columns.data()),
                    parcel.on_card(rows.data()),
                    static_cast<uint32_t>(columns.size()),
                    uint64_t{columns.size()} * rows.size(),
                    block.width,
                    job.across.tiles,
                    tile_count * most_bins};
    KeySource source{source_of(work, block, type), mask_of(work, block), block.pages, {}};
    auto *bins = work.reserve_zeroed<uint32_t>(Buffer::COUNTS, lattice.page_bins * tiles.size());
    dim3 grid = work.grid_for(source.pixels.count, block.pages);
    for (size_t series = 0; series < series_count; series++) {
        source.recipe = job.count.recipes[series];
        size_t first = series * block.pages;
        with_key_reader(source.recipe, [&](auto reader) {
            fill_bins<decltype(reader)><<<grid, THREADS_PER_GROUP, 0, work.stream>>>(
                source, lattice, parcel.on_card(tiles.data()) + first,
                bins + first * lattice.page_bins);
        });
        check_launch("count the tiles");
    }

    /* Nothing is added until nothing can fail. */
    std::vector<uint32_t> filled = work.stream.fetch(bins, lattice.page_bins * tiles.size());
    for (size_t i = 0; i < tiles.size(); i++) {
        uint64_t *sums = job.bins[i % block.pages * series_count + i / block.pages];
        size_t skipped = size_t{touched.first} * job.across.tiles * tiles[i].bins;
        for (size_t bin = 0; bin < tile_count * tiles[i].bins; bin++)
            sums[skipped + bin] += filled[i * lattice.page_bins + bin];
    }
}
