/* Executes only the lines that its arguments name. test_coverage.py finds them by the comments. */
#include <cstdlib>
#include <cstring>

namespace
{

__device__ __forceinline__ void inlined(volatile int *cells)
{
    cells[1] = 11; /* needs branch */
}

__device__ __attribute__((noinline)) void called(volatile int *cells, bool goes_deeper)
{
    cells[2] = 12;
    if (goes_deeper)
        atomicAdd(const_cast<int *>(cells), 13); /* needs call */
}

__global__ void always_launched(volatile int *cells, bool branches, bool goes_deeper)
{
    cells[0] = 10;
    if (branches)
        inlined(cells); /* needs branch */
    called(cells, goes_deeper);
}

__global__ void seldom_launched(volatile int *cells) /* needs kernel */
{
    cells[3] = 14; /* needs kernel */
} /* needs kernel */

} // namespace

int main(int argc, char **argv)
{
    auto asked = [&](const char *part) { return argc > 1 && strstr(argv[1], part); };
    int *cells = nullptr;
    cudaMalloc(&cells, 4 * sizeof *cells);
    always_launched<<<1, 1>>>(cells, asked("branch"), asked("call"));
    if (asked("kernel"))
        seldom_launched<<<1, 1>>>(cells);
    return cudaFree(cells) == cudaSuccess ? EXIT_SUCCESS : EXIT_FAILURE;
}
