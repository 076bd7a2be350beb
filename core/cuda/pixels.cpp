#include "pixels.h"

#include <algorithm>

namespace
{

struct Axis {
    uint64_t size;
    int64_t stride;
};

/* Walks the samples of a raster in the order that they have on the card. It never touches a byte
 * between them: that may be unmapped, or another thread's. */
class RasterWalk
{
  public:
    RasterWalk(const struct block &block, const raster &host, uint32_t channels,
               size_t sample_bytes)
        : data(host.data), count(block.width * block.height), channel_count(channels),
          planar(host.x_stride == static_cast<int64_t>(sample_bytes)), run_bytes(sample_bytes),
          total_bytes(sample_bytes * channels * count)
    {
        Axis channel{channels, host.channel_stride};
        Axis x{block.width, host.x_stride};
        Axis y{block.height, host.y_stride};
        for (const Axis &axis : planar ? std::array{x, y, channel} : std::array{channel, x, y})
            add_outer_axis(axis);
    }

    size_t bytes() const
    {
        return total_bytes;
    }

    Pixels layout_at(void *device) const
    {
        return planar ? Pixels{device, count, 1, count} : Pixels{device, count, channel_count, 1};
    }

    void gather(uint8_t *chunk, size_t size)
    {
        advance(size, [=](uint8_t *host, size_t at, size_t n) { memcpy(chunk + at, host, n); });
    }

    void scatter(const uint8_t *chunk, size_t size)
    {
        advance(size, [=](uint8_t *host, size_t at, size_t n) { memcpy(host, chunk + at, n); });
    }

  private:
    /* Inner axes without gaps join into one run, which is copied at once. */
    void add_outer_axis(const Axis &axis)
    {
        if (axis_count == 0 && (axis.size == 1 || axis.stride == static_cast<int64_t>(run_bytes)))
            run_bytes *= axis.size;
        else
            axes[axis_count++] = axis;
    }

    void next_run()
    {
        run_done = 0;
        for (size_t a = 0; a < axis_count; a++) {
            if (++position[a] < axes[a].size) {
                run_offset += axes[a].stride;
                return;
            }
            position[a] = 0;
            run_offset -= axes[a].stride * static_cast<int64_t>(axes[a].size - 1);
        }
    }

    template <typename Copy> void advance(size_t size, Copy copy)
    {
        for (size_t at = 0; at < size;) {
            size_t piece = std::min(size - at, run_bytes - run_done);
            copy(data + run_offset + run_done, at, piece);
            at += piece;
            run_done += piece;
            if (run_done == run_bytes)
                next_run();
        }
    }

    uint8_t *data;
    uint32_t count;
    uint32_t channel_count;
    bool planar;
    size_t run_bytes;
    size_t total_bytes;

    std::array<Axis, 3> axes{}; /* from run to run, innermost first */
    size_t axis_count = 0;

    std::array<uint64_t, 3> position{};
    int64_t run_offset = 0;
    size_t run_done = 0;
};

Pixels upload(Workspace &work, Buffer buffer, RasterWalk walk)
{
    auto *device = work.reserve<uint8_t>(buffer, walk.bytes());
    work.stream.upload(device, walk.bytes(),
                       [&](uint8_t *chunk, size_t size) { walk.gather(chunk, size); });
    return walk.layout_at(device);
}

} // namespace

Pixels upload_source(Workspace &work, const struct block &block, sparsehist_type type)
{
    return upload(work, Buffer::SOURCE, {block, block.source, block.channels, type_bytes(type)});
}

const uint8_t *upload_mask(Workspace &work, const struct block &block)
{
    if (block.mask.data == nullptr)
        return nullptr;
    return static_cast<const uint8_t *>(upload(work, Buffer::MASK, {block, block.mask, 1, 1}).data);
}

Pixels reserve_destination(Workspace &work, const struct block &block, sparsehist_type type)
{
    RasterWalk walk(block, block.destination, block.channels, type_bytes(type));
    return walk.layout_at(work.reserve<uint8_t>(Buffer::DESTINATION, walk.bytes()));
}

void download_destination(Workspace &work, const Pixels &pixels, const struct block &block,
                          sparsehist_type type)
{
    RasterWalk walk(block, block.destination, block.channels, type_bytes(type));
    work.stream.download(pixels.data, walk.bytes(),
                         [&](const uint8_t *chunk, size_t size) { walk.scatter(chunk, size); });
}
