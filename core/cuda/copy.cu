/* For views on the GPU whose rows are not evenly spaced, such as a crop. */
#include "cuda/kernel.cuh"

namespace
{

__device__ uint8_t *address_in(const raster &samples, uint32_t x, uint32_t y, uint32_t channel)
{
    return samples.data + x * samples.x_stride + y * samples.y_stride +
           channel * samples.channel_stride + this_page() * samples.page_stride;
}

__global__ void copy_pixels(raster from, raster to, uint32_t width, uint32_t pixels,
                            uint32_t channels, sparsehist_type type)
{
    for (uint32_t pixel = thread_index(); pixel < pixels; pixel += thread_count()) {
        uint32_t x = pixel % width;
        uint32_t y = pixel / width;
        for (uint32_t c = 0; c < channels; c++)
            store_at(type, address_in(to, x, y, c), entry_of(type, address_in(from, x, y, c), 0));
    }
}

} // namespace

void copy_samples(Workspace &work, const struct block &block, uint32_t channels,
                  sparsehist_type type, const raster &from, const raster &to)
{
    uint32_t pixels = block.width * block.height;
    copy_pixels<<<work.grid_for(pixels, block.pages), THREADS_PER_BLOCK, 0, work.stream>>>(
        from, to, block.width, pixels, channels, type);
    check_launch("rearrange the pixels");
}
