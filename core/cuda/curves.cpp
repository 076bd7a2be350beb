#include "curves.h"

namespace
{

void add_arrays(Parcel &parcel, const struct mapping &mapping, const channel_curve &curve)
{
    if (curve.form == CURVE_TABLE) {
        parcel.add(curve.table, size_t{type_bytes(mapping.output)} << type_bits(mapping.input));
    } else if (curve.form == CURVE_STEPS) {
        const struct search &search = curve.search;
        parcel.add(curve.levels, curve.step_count * type_bytes(mapping.output));
        parcel.add(search.keys, curve.step_count * type_bytes(mapping.input));
        parcel.add(search.zones, (search.zoning.last + 1) * sizeof *search.zones);
        parcel.add(search.index, search.index_size * sizeof *search.index);
    } else if (curve.form == CURVE_TILES) {
        const struct tiles &tiles = *curve.tiles;
        add_places(parcel, tiles, mapping.input);
        parcel.add(tiles.cells, cell_offset(&tiles, 0, tiles.down.tiles + 1) * sizeof *tiles.cells);
        parcel.add(tiles.tables, table_offset(&tiles, 0, tiles.down.tiles) * sizeof *tiles.tables);
    }
}

void point_to_card(channel_curve &curve, const Parcel &parcel)
{
    curve.table = parcel.on_card(curve.table);
    curve.levels = parcel.on_card(curve.levels);
    curve.search.keys = parcel.on_card(curve.search.keys);
    curve.search.zones = parcel.on_card(curve.search.zones);
    curve.search.index = parcel.on_card(curve.search.index);
}

/* The mappings come first in the buffer. Each curve has a struct of tiles, used or not. */
void upload_mappings(Workspace &work, const struct mapping *const *given, uint32_t count)
{
    std::vector<struct mapping> mappings;
    std::vector<channel_curve> curves;
    for (uint32_t page = 0; page < count; page++) {
        mappings.push_back(*given[page]);
        curves.insert(curves.end(), given[page]->curves,
                      given[page]->curves + given[page]->curve_count);
    }
    std::vector<struct tiles> tiles(curves.size());
    Parcel parcel;
    parcel.add(mappings);
    parcel.add(curves);
    parcel.add(tiles);
    for (const channel_curve &curve : curves)
        add_arrays(parcel, mappings.front(), curve);
    parcel.reserve(work, Buffer::CURVES);

    const channel_curve *next = parcel.on_card(curves.data());
    for (struct mapping &mapping : mappings) {
        mapping.curves = next;
        next += mapping.curve_count;
    }
    for (size_t i = 0; i < curves.size(); i++) {
        point_to_card(curves[i], parcel);
        if (curves[i].tiles != nullptr) {
            tiles[i] = *curves[i].tiles;
            ::point_to_card(tiles[i], parcel);
            curves[i].tiles = parcel.on_card(tiles.data()) + i;
        }
    }
    parcel.send(work.stream);
}

} // namespace

void add_places(Parcel &parcel, const struct tiles &tiles, sparsehist_type input)
{
    if (tiles.places != nullptr)
        parcel.add(tiles.places, sizeof *tiles.places << type_bits(input));
}

void point_to_card(struct tiles &tiles, const Parcel &parcel)
{
    tiles.places = parcel.on_card(tiles.places);
    tiles.columns = nullptr;
    tiles.cells = parcel.on_card(tiles.cells);
    tiles.tables = parcel.on_card(tiles.tables);
}

const struct mapping *mappings_on_card(Workspace &work, const struct mapping *const *mappings,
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
