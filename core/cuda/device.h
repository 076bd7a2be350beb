/* Finding the GPUs, and working on one without disturbing the rest of the process. */
#ifndef SPARSEHIST_CUDA_DEVICE_H
#define SPARSEHIST_CUDA_DEVICE_H

#include <cuda.h>
#include <sparsehist.h>

/* At least 1. Starts the driver, or throws the reason that it cannot. */
uint32_t count_devices();

void describe_device(uint32_t index, sparsehist_cuda_info &info);

/* Throws unless there is such a GPU. */
void require_device(uint32_t index);

/* Throws unless the module holds code for the GPU, which must be current. */
void require_kernels(uint32_t index);

/* Throws unless the address is in memory that kernels on that GPU can use. */
void require_memory_on_gpu(const void *address, uint32_t index);

/* Whether this process inherited a started driver, on which it must make no call. */
bool is_forked();

/* Makes a GPU current on this thread, and at the end of the scope whatever was current before. */
class CurrentDevice
{
  public:
    explicit CurrentDevice(uint32_t index);
    ~CurrentDevice();
    CurrentDevice(const CurrentDevice &) = delete;
    CurrentDevice &operator=(const CurrentDevice &) = delete;

  private:
    decltype(&cuCtxSetCurrent) set_context = nullptr;
    CUcontext previous = nullptr;
};

#endif
