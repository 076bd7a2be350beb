/* Inside the module a failure is an exception; backend.cpp turns it into a status. */
#ifndef SPARSEHIST_CUDA_FAILURE_H
#define SPARSEHIST_CUDA_FAILURE_H

#include <cuda_runtime_api.h>
#include <sparsehist.h>

#include <stdexcept>
#include <string>

struct Failure : std::runtime_error {
    Failure(sparsehist_status cause, const std::string &message)
        : std::runtime_error(message), status(cause)
    {
    }

    sparsehist_status status;
};

/* `action` completes "CUDA could not ...". */
inline void check(cudaError_t result, const char *action)
{
    if (result == cudaSuccess)
        return;
    bool lacks_memory = result == cudaErrorMemoryAllocation;
    throw Failure(lacks_memory ? SPARSEHIST_ERROR_MEMORY : SPARSEHIST_ERROR_DEVICE,
                  std::string("CUDA could not ") + action + ": " + cudaGetErrorString(result));
}

inline void check_launch(const char *action)
{
    check(cudaGetLastError(), action);
}

/* For clean-up, which has nobody to tell. The runtime remembers an error until it is asked for it,
 * and CUB would report it as its own. */
inline void ignore(cudaError_t result)
{
    if (result != cudaSuccess)
        (void)cudaGetLastError();
}

#endif
