/* Work waits in its stream until something needs it done, and the streams that it waits for get
 * to run first. So a missing synchronization gives stale data every time, not now and then. */
#ifndef PTX_QUEUE_H
#define PTX_QUEUE_H

#include "call.h"

/* Just after some number of a stream's tasks. Stream numbers are never reused; 0 is the default. */
struct moment {
    uintptr_t stream;
    uint64_t tasks;
};

struct stream {
    struct stream *next;
    uintptr_t number;
    int device;
    bool blocking; /* takes turns with the default stream */
    struct task *first;
    struct task *last;
    uint64_t submitted;
    uint64_t finished;
};

struct stream *ptx_stream_new(bool blocking);
void ptx_stream_free(struct stream *stream);

/* Reports a fault and returns NULL if there is no such stream. */
struct stream *ptx_stream_of(cudaStream_t handle);

/* Takes over `data`, one allocation. After a fault it is freed without being run. */
void ptx_submit(struct stream *stream, void (*run)(const void *data), void *data);
void ptx_submit_wait(struct stream *stream, struct moment moment);

struct moment ptx_end_of(const struct stream *stream);
void ptx_finish(struct moment moment);
void ptx_finish_all(void);

#endif
