/* The module's face to the library: C functions that return a status and never throw. */
#include "cuda/count.h"
#include "cuda/device.h"
#include "cuda/stages.h"

#include <cstdio>

namespace
{

sparsehist_status report(sparsehist_error *error, sparsehist_status status, const char *prefix,
                         const char *message)
{
    error->status = status;
    (void)snprintf(error->message, sizeof error->message, "%s%s", prefix, message);
    if (!is_forked())
        (void)cudaGetLastError(); /* or the next launch would be blamed for it */
    return status;
}

template <typename Job> sparsehist_status guarded(sparsehist_error *error, Job job) noexcept
{
    try {
        job();
        return SPARSEHIST_OK;
    } catch (const Failure &failure) {
        return report(error, failure.status, "", failure.what());
    } catch (const std::bad_alloc &) {
        return report(error, SPARSEHIST_ERROR_MEMORY, "", "out of memory");
    } catch (const std::exception &other) {
        return report(error, SPARSEHIST_ERROR_DEVICE, "CUDA failed: ", other.what());
    }
}

/* Until a GPU is open, whatever goes wrong means that it is not available. */
template <typename Job> sparsehist_status starting(sparsehist_error *error, Job job) noexcept
{
    if (guarded(error, job) == SPARSEHIST_OK)
        return SPARSEHIST_OK;
    error->status = SPARSEHIST_ERROR_NO_DEVICE;
    return error->status;
}

/* Whether any of the blocks is in the caller's memory on the GPU, which this checks. */
bool meets_callers_memory(const Workspace &work, std::initializer_list<const struct block *> blocks)
{
    bool does = false;
    for (const struct block *block : blocks) {
        for (const raster *samples : {&block->source, &block->mask, &block->destination}) {
            if (samples->is_on_gpu && !work.holds(samples->data)) {
                require_memory_on_gpu(samples->data, work.gpu);
                does = true;
            }
        }
    }
    return does;
}

/* A job leaves nothing running. If it fails it leaves no buffer taken, so a smaller one may
 * succeed. */
template <typename Job>
sparsehist_status working(void *state, std::initializer_list<const struct block *> blocks,
                          sparsehist_error *error, Job job) noexcept
{
    return guarded(error, [&] {
        Workspace &work = *static_cast<Workspace *>(state);
        CurrentDevice current(work.gpu);
        try {
            if (meets_callers_memory(work, blocks))
                work.stream.borrow(work.callers_stream);
            job(work);
            work.stream.wait();
            work.stream.borrow({});
        } catch (...) {
            work.release();
            work.stream.borrow({});
            throw;
        }
    });
}

sparsehist_status module_count_devices(uint32_t *count, sparsehist_error *error)
{
    return starting(error, [&] { *count = count_devices(); });
}

sparsehist_status module_describe(uint32_t index, sparsehist_cuda_info *info,
                                  sparsehist_error *error)
{
    return starting(error, [&] { describe_device(index, *info); });
}

sparsehist_status module_open(uint32_t index, void **state, sparsehist_error *error)
{
    *state = nullptr;
    return starting(error, [&] {
        require_device(index);
        CurrentDevice current(index);
        require_kernels(index);
        *state = new Workspace(index);
    });
}

void module_close(void *state)
{
    /* In a forked child the memory on the GPU is the parent's, and no call is safe. */
    if (state == nullptr || is_forked())
        return;
    auto *work = static_cast<Workspace *>(state);
    /* Freeing is worth a try even if the GPU cannot be made current. */
    std::optional<CurrentDevice> current;
    sparsehist_error unheard;
    guarded(&unheard, [&] { current.emplace(work->gpu); });
    delete work;
}

void module_set_stream(void *state, void *stream)
{
    static_cast<Workspace *>(state)->callers_stream = static_cast<cudaStream_t>(stream);
}

sparsehist_status module_hold(void *state, uint64_t bytes, bool is_optional, uint8_t **memory,
                              sparsehist_error *error)
{
    return working(state, {}, error,
                   [&](Workspace &work) { *memory = work.hold(bytes, is_optional); });
}

sparsehist_status module_count(void *state, const count_job *job, const struct block *block,
                               histogram_handle *histogram, enum method *method,
                               sparsehist_error *error)
{
    return working(state, {block}, error,
                   [&](Workspace &work) { *method = count_block(work, *job, *block, *histogram); });
}

sparsehist_status module_apply(void *state, curve_handle curves, const struct block *block,
                               sparsehist_error *error)
{
    return working(state, {block}, error,
                   [&](Workspace &work) { apply_block(work, curves, *block); });
}

sparsehist_status module_count_tiles(void *state, const tile_job *job, const struct block *block,
                                     sparsehist_error *error)
{
    return working(state, {block}, error,
                   [&](Workspace &work) { count_tiles(work, *job, *block); });
}

sparsehist_status module_pair(void *state, const pair_job *job, const struct block blocks[2],
                              uint64_t *count, sparsehist_error *error)
{
    return working(state, {&blocks[0], &blocks[1]}, error,
                   [&](Workspace &work) { *count = pair_codes(work, *job, blocks); });
}

sparsehist_status module_copy(void *state, sparsehist_type type, const struct block *block,
                              sparsehist_error *error)
{
    return working(state, {block}, error,
                   [&](Workspace &work) { copy_to_gpu(work, *block, type); });
}

sparsehist_status module_build(void *state, const build_job *job, const resident *histogram,
                               resident **curves, sparsehist_error *error)
{
    return working(state, {}, error,
                   [&](Workspace &work) { build_luts(work, *job, *histogram, *curves); });
}

sparsehist_status module_read(void *state, const count_job *job, uint32_t pages,
                              const histogram_handle *histogram, sparsehist_error *error)
{
    return working(state, {}, error,
                   [&](Workspace &work) { read_tables(work, *job, pages, *histogram); });
}

void module_release(resident *handle)
{
    handle->is_used = false;
}

} // namespace

const struct device_module *sparsehist_device_module(void)
{
    static const device_module module = {
        DEVICE_MODULE_ABI, module_count_devices,
        module_describe,   module_open,
        module_close,      module_set_stream,
        module_hold,       module_copy,
        module_build,      module_read,
        module_release,    {module_count, module_apply, module_count_tiles, module_pair},
    };
    return &module;
}
