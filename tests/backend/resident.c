#include "resident.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(call) must(call, #call)

static void must(cudaError_t result, const char *call)
{
    if (result != cudaSuccess) {
        printf("%s failed with error %d\n", call, result);
        exit(EXIT_FAILURE);
    }
}

struct visit visit_start(bool on_default_stream)
{
    cudaStream_t stream = NULL;
    if (!on_default_stream)
        MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return (struct visit){.stream = stream};
}

/* Where `inside` is on the GPU. */
static uint8_t *send(struct visit *visit, uint8_t *host, size_t bytes, const uint8_t *inside)
{
    struct staging *staging = &visit->parcels[visit->count++];
    *staging = (struct staging){host, .bytes = bytes};
    MUST(cudaMallocHost(&staging->pinned, bytes));
    MUST(cudaMalloc(&staging->gpu, bytes));
    memcpy(staging->pinned, host, bytes);
    MUST(cudaMemcpyAsync(staging->gpu, staging->pinned, bytes, cudaMemcpyHostToDevice,
                         visit->stream));
    return (uint8_t *)staging->gpu + (inside - host);
}

static const uint8_t *send_mask(struct visit *visit, const sparsehist_view *view)
{
    const int64_t reaches[] = {view->mask_x_stride * (int64_t)(view->width - 1),
                               view->mask_y_stride * (int64_t)(view->height - 1),
                               view->mask_page_stride * (int64_t)(view->pages - 1)};
    uint8_t *lowest = (uint8_t *)view->mask;
    size_t bytes = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        lowest += reaches[axis] < 0 ? reaches[axis] : 0;
        bytes += (size_t)llabs(reaches[axis]);
    }
    return send(visit, lowest, bytes, view->mask);
}

sparsehist_view visit_with(struct visit *visit, const struct image *image, bool samples_go,
                           bool mask_goes)
{
    sparsehist_view view = image->view;
    if (samples_go && pixel_count(&view) > 0) {
        view.data = send(visit, image->memory, image->bytes, view.data);
        view.memory = SPARSEHIST_MEMORY_CUDA;
    }
    if (mask_goes && view.mask && pixel_count(&view) > 0) {
        view.mask = send_mask(visit, &view);
        view.mask_memory = SPARSEHIST_MEMORY_CUDA;
    }
    return view;
}

void visit_end(struct visit *visit)
{
    for (struct staging *staging = visit->parcels; staging < visit->parcels + visit->count;
         staging++) {
        MUST(cudaMemcpyAsync(staging->host, staging->gpu, staging->bytes, cudaMemcpyDeviceToHost,
                             visit->stream));
        MUST(cudaStreamSynchronize(visit->stream));
        MUST(cudaFree(staging->gpu));
        MUST(cudaFreeHost(staging->pinned));
    }
    if (visit->stream)
        MUST(cudaStreamDestroy(visit->stream));
}
