#include "map.h"

#include "curves.h"
#include "kernel.cuh"

namespace
{

/* One pixel on its way from source to destination. TYPE is the type of both, or ANY_TYPE. */
template <sparsehist_type TYPE> struct PixelMapper {
    const struct mapping &mapping;
    const Pixels &source;
    const Pixels &destination;
    uint32_t pixel;

    __device__ sparsehist_type input() const
    {
        return TYPE == ANY_TYPE ? mapping.input : TYPE;
    }

    __device__ sparsehist_type output() const
    {
        return TYPE == ANY_TYPE ? mapping.output : TYPE;
    }

    __device__ uint64_t load(uint32_t channel) const
    {
        return load_sample(input(), source, pixel, channel);
    }

    __device__ void store(uint32_t channel, uint64_t sample) const
    {
        store_sample(output(), destination, pixel, channel, sample);
    }

    /* Returns whether the pixel's colours are to be kept because it is transparent. */
    __device__ bool carry_alpha() const
    {
        if (mapping.color_channels == mapping.channels)
            return false;
        uint64_t alpha = load(mapping.color_channels);
        store(mapping.color_channels, map_alpha(input(), output(), &mapping, alpha));
        return mapping.skips_transparent && sample_is_zero(input(), alpha);
    }

    __device__ void map_each_channel(bool transparent) const
    {
        for (uint32_t c = 0; c < mapping.color_channels; c++)
            store(c, map_sample(input(), output(), &mapping, &mapping.curves[c], load(c),
                                transparent));
    }

    __device__ void map_color(bool transparent) const
    {
        uint64_t rgb[3] = {load(mapping.rgb[0]), load(mapping.rgb[1]), load(mapping.rgb[2])};
        map_rgb(input(), output(), mapping.mode, &mapping, mapping.curves, rgb, transparent);
        for (unsigned c = 0; c < 3; c++)
            store(mapping.rgb[c], rgb[c]);
    }
};

template <sparsehist_type TYPE>
__global__ void map_pixels(const SHARED_PARAMETER struct mapping mapping, Pixels source,
                           const uint8_t *mask, Pixels destination)
{
    for (uint32_t pixel = thread_index(); pixel < source.count; pixel += thread_count()) {
        PixelMapper<TYPE> mapper{mapping, source, destination, pixel};
        bool transparent = mapper.carry_alpha() || (mask != nullptr && mask[pixel] == 0);
        if (mapping.mode == MAP_EACH)
            mapper.map_each_channel(transparent);
        else
            mapper.map_color(transparent);
    }
}

auto fastest_kernel(const struct mapping &mapping)
{
    switch (mapping.input == mapping.output ? mapping.input : ANY_TYPE) {
    case SPARSEHIST_U8:
        return map_pixels<SPARSEHIST_U8>;
    case SPARSEHIST_U16:
        return map_pixels<SPARSEHIST_U16>;
    case SPARSEHIST_F32:
        return map_pixels<SPARSEHIST_F32>;
    default:
        return map_pixels<ANY_TYPE>;
    }
}

} // namespace

void map_block(Workspace &work, const struct mapping &mapping, const struct block &block)
{
    struct mapping on_card = mapping;
    on_card.curves = curves_on_card(work, mapping);
    Pixels source = upload_source(work, block, mapping.input);
    const uint8_t *mask = upload_mask(work, block);
    Pixels destination = reserve_destination(work, block, mapping.output);

    auto kernel = fastest_kernel(mapping);
    kernel<<<work.groups_for(source.count), THREADS_PER_GROUP, 0, work.stream>>>(on_card, source,
                                                                                 mask, destination);
    check_launch("apply the curve");
    download_destination(work, destination, block, mapping.output);
}
