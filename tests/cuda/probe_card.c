/* Prints the compute capability and name of the first card, for scripts/gpu-check. It asks the
 * CUDA runtime itself, so that nothing of ours can stand in for a card. */
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void)
{
    struct cudaDeviceProp card;
    cudaError_t result = cudaGetDeviceProperties(&card, 0);
    if (result == cudaSuccess) {
        printf("%d%d %s\n", card.major, card.minor, card.name);
        return 0;
    }
    int driver = 0;
    cudaDriverGetVersion(&driver);
    puts(driver == 0 ? "no NVIDIA driver was found" : cudaGetErrorString(result));
    return 1;
}
