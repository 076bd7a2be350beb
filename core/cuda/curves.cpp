#include "curves.h"

#include <map>

namespace
{

/* Where arrays of the host go in one buffer on the card. Arrays that curves share go there once. */
class Placement
{
  public:
    void add(const void *host, size_t bytes)
    {
        if (places.try_emplace(host, Place{total, bytes}).second)
            total += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }

    size_t bytes() const
    {
        return total;
    }

    template <typename T> const T *find(const uint8_t *buffer, const T *host) const
    {
        return reinterpret_cast<const T *>(buffer + places.at(host).offset);
    }

    void upload(Stream &stream, uint8_t *buffer) const
    {
        for (const auto &[host, place] : places)
            stream.upload(buffer + place.offset, host, place.bytes);
    }

  private:
    static constexpr size_t ALIGNMENT = sizeof(uint64_t);

    struct Place {
        size_t offset;
        size_t bytes;
    };

    std::map<const void *, Place> places;
    size_t total = 0;
};

void place_arrays(const struct mapping &mapping, const channel_curve &curve, Placement &placement)
{
    if (curve.form == CURVE_TABLE) {
        placement.add(curve.table, size_t{type_bytes(mapping.output)} << type_bits(mapping.input));
    } else if (curve.form == CURVE_STEPS) {
        const struct search &search = curve.search;
        placement.add(curve.levels, curve.step_count * type_bytes(mapping.output));
        placement.add(search.keys, curve.step_count * type_bytes(mapping.input));
        placement.add(search.zones, (search.zoning.last + 1) * sizeof *search.zones);
        placement.add(search.index, search.index_size * sizeof *search.index);
    }
}

void point_to_card(channel_curve &curve, const Placement &placement, const uint8_t *buffer)
{
    if (curve.form == CURVE_TABLE) {
        curve.table = placement.find(buffer, curve.table);
    } else if (curve.form == CURVE_STEPS) {
        curve.levels = placement.find(buffer, curve.levels);
        curve.search.keys = placement.find(buffer, curve.search.keys);
        curve.search.zones = placement.find(buffer, curve.search.zones);
        curve.search.index = placement.find(buffer, curve.search.index);
    }
}

/* The curves come first in the buffer, and their arrays after them. */
void upload_curves(Workspace &work, const struct mapping &mapping)
{
    std::vector<channel_curve> curves(mapping.curves, mapping.curves + mapping.curve_count);
    Placement placement;
    placement.add(curves.data(), curves.size() * sizeof(channel_curve));
    for (const channel_curve &curve : curves)
        place_arrays(mapping, curve, placement);

    auto *buffer = work.reserve<uint8_t>(Buffer::CURVES, placement.bytes());
    for (channel_curve &curve : curves)
        point_to_card(curve, placement, buffer);
    placement.upload(work.stream, buffer);
}

} // namespace

const channel_curve *curves_on_card(Workspace &work, const struct mapping &mapping)
{
    if (work.curves_serial != mapping.serial) {
        work.curves_serial.reset();
        upload_curves(work, mapping);
        work.curves_serial = mapping.serial;
    }
    return work.reserve<channel_curve>(Buffer::CURVES, mapping.curve_count);
}
