#include "cuda/curves.h"

namespace
{

void add_arrays(StagingBuffer &staging, const struct mapping &mapping, const channel_curve &curve)
{
    if (curve.form == CURVE_LUT) {
        staging.add(curve.lut, size_t{type_bytes(mapping.output)} << type_bits(mapping.input));
    } else if (curve.form == CURVE_STEPS) {
        const struct search &search = curve.steps.search;
        staging.add(curve.steps.levels, curve.steps.count * type_bytes(mapping.output));
        staging.add(search.keys, curve.steps.count * type_bytes(mapping.input));
        staging.add(search.zones, (search.zoning.last + 1) * sizeof *search.zones);
        staging.add(search.index, search.index_size * sizeof *search.index);
    } else if (curve.form == CURVE_POLYLINE) {
        const polyline &line = curve.polyline;
        staging.add(line.edges, (line.binning.bins + 2) * sizeof *line.edges);
    } else if (curve.form == CURVE_TILES) {
        const struct tiles &tiles = curve.tiles;
        add_places(staging, tiles.binning, mapping.input);
        staging.add(tiles.cells, cell_offset(&tiles, 0, tiles.y.tiles + 1) * sizeof *tiles.cells);
    } else if (curve.form == CURVE_OPENCV_TILES) {
        const opencv_tiles &tiles = curve.opencv;
        staging.add(tiles.luts, opencv_lut_offset(&tiles, 0, tiles.y.tiles) * sizeof *tiles.luts);
    }
}

void point_to_gpu(channel_curve &curve, const StagingBuffer &staging)
{
    auto point = [&](auto *&pointer) { pointer = staging.on_gpu(pointer); };
    point(curve.lut);
    if (curve.form == CURVE_STEPS) {
        point(curve.steps.levels);
        point(curve.steps.search.keys);
        point(curve.steps.search.zones);
        point(curve.steps.search.index);
    } else if (curve.form == CURVE_POLYLINE) {
        point(curve.polyline.edges);
    } else if (curve.form == CURVE_TILES) {
        point(curve.tiles.binning.places);
        point(curve.tiles.columns);
        point(curve.tiles.cells);
    } else if (curve.form == CURVE_OPENCV_TILES) {
        point(curve.opencv.luts);
    }
}

/* The mappings come first in the buffer. */
void upload_mappings(Workspace &work, const struct mapping *const *given, uint32_t count)
{
    std::vector<struct mapping> mappings;
    std::vector<channel_curve> curves;
    for (uint32_t page = 0; page < count; page++) {
        mappings.push_back(*given[page]);
        curves.insert(curves.end(), given[page]->curves,
                      given[page]->curves + given[page]->curve_count);
    }
    StagingBuffer staging;
    staging.add(mappings);
    staging.add(curves);
    for (const channel_curve &curve : curves)
        add_arrays(staging, mappings.front(), curve);
    staging.reserve(work, Buffer::CURVES);

    const channel_curve *next = staging.on_gpu(curves.data());
    for (struct mapping &mapping : mappings) {
        mapping.curves = next;
        next += mapping.curve_count;
    }
    for (channel_curve &curve : curves)
        point_to_gpu(curve, staging);
    staging.send(work.stream);
}

} // namespace

void add_places(StagingBuffer &staging, const struct binning &binning, sparsehist_type input)
{
    if (binning.places != nullptr)
        staging.add(binning.places, sizeof *binning.places << type_bits(input));
}

const struct mapping *mappings_on_gpu(Workspace &work, const struct mapping *const *mappings,
                                      uint32_t count)
{
    std::vector<uint64_t> serials(count);
    for (uint32_t page = 0; page < count; page++)
        serials[page] = mappings[page]->serial;
    if (work.curve_serials != serials) {
        work.curve_serials.clear();
        upload_mappings(work, mappings, count);
        work.curve_serials = std::move(serials);
    }
    return work.reserve<struct mapping>(Buffer::CURVES, count);
}
