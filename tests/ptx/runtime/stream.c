/* The calls on streams and events. */
#include "queue.h"

#include <stdlib.h>
#include <string.h>

struct CUevent_st {
    struct moment recorded;
};

static cudaError_t create_stream(cudaStream_t *handle, unsigned flags)
{
    uintptr_t number = ptx_stream_new(!(flags & cudaStreamNonBlocking))->number;
    memcpy(handle, &number, sizeof number);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return CALL(create_stream(pStream, flags));
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

static cudaError_t destroy_stream(struct stream *stream)
{
    if (!stream || stream->number == 0)
        return MISUSE("the default stream cannot be destroyed");
    ptx_stream_free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return CLEANUP_CALL(destroy_stream(ptx_stream_of(stream)));
}

static cudaError_t synchronize_stream(struct stream *stream)
{
    if (!stream)
        return cudaErrorInvalidValue;
    ptx_submit(stream, NULL, NULL); /* takes its turn with the default stream */
    ptx_finish(ptx_end_of(stream));
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return CLEANUP_CALL(synchronize_stream(ptx_stream_of(stream)));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return CLEANUP_CALL((ptx_finish_all(), cudaSuccess));
}

static cudaError_t create_event(cudaEvent_t *event)
{
    *event = ptx_allocate(1, sizeof **event);
    ptx_counters.handles++;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    (void)flags;
    return CALL(create_event(event));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

static cudaError_t destroy_event(cudaEvent_t event)
{
    if (!event)
        return MISUSE("a null event cannot be destroyed");
    free(event);
    ptx_counters.handles--;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return CLEANUP_CALL(destroy_event(event));
}

static cudaError_t record(cudaEvent_t event, struct stream *stream)
{
    if (!stream)
        return cudaErrorInvalidValue;
    ptx_submit(stream, NULL, NULL);
    event->recorded = ptx_end_of(stream);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return CALL(record(event, ptx_stream_of(stream)));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return CLEANUP_CALL((ptx_finish(event->recorded), cudaSuccess));
}

static cudaError_t wait_for(struct stream *stream, cudaEvent_t event)
{
    if (!stream)
        return cudaErrorInvalidValue;
    ptx_submit_wait(stream, event->recorded);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    (void)flags;
    return CALL(wait_for(ptx_stream_of(stream), event));
}
