/* The calls that nvcc writes into host code. The toolkit declares them only for C++. */
#ifndef PTX_COMPILER_CALLS_H
#define PTX_COMPILER_CALLS_H

#include <cuda_runtime_api.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): nvcc chose these names. */
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
char __cudaInitModule(void **handle);
/* Both get more arguments than are of use here. */
void __cudaRegisterFunction(void **handle, const char *stub, const char *name);
void __cudaRegisterVar(void);

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream);
cudaError_t __cudaGetKernel(const void **kernel, const void *stub);
cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream);
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
