/* Prints the compute capability and name of the first GPU, for scripts/gpu-check. It asks the
 * CUDA runtime itself, so that nothing of ours can stand in for a GPU. */
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void)
{
    struct cudaDeviceProp gpu;
    cudaError_t result = cudaGetDeviceProperties(&gpu, 0);
    if (result == cudaSuccess) {
        printf("%d%d %s\n", gpu.major, gpu.minor, gpu.name);
        return 0;
    }
    int driver = 0;
    cudaDriverGetVersion(&driver);
    puts(driver == 0 ? "no NVIDIA driver was found" : cudaGetErrorString(result));
    return 1;
}
