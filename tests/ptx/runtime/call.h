/* What every runtime call does on its way in and out. One lock covers the whole interpreter. */
#ifndef PTX_CALL_H
#define PTX_CALL_H

#include "support.h"

#include <cuda_runtime_api.h>

void ptx_lock(void);
void ptx_unlock(void);

/* Locks. False if the call is to fail without doing its work. */
bool ptx_enter(void);
/* Unlocks, and gives and records the call's result. */
cudaError_t ptx_leave(cudaError_t result);

#define CALL(work) ptx_leave(ptx_enter() ? (work) : cudaSuccess)
/* For calls that release or wait. They do so even when they fail, so that a leak is the caller's.
 */
#define CLEANUP_CALL(work) ptx_leave((ptx_enter(), (work)))

/* Reports a fault. On a GPU these are mere error codes, which are easy to drop. */
#define MISUSE(...) (ptx_fault(__VA_ARGS__), cudaErrorInvalidValue)

/* The calling thread's. */
int ptx_current_device(void);

#endif
