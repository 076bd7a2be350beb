/* Filling in the caller's error, which may be NULL. */
#ifndef SPARSEHIST_BASE_ERROR_H
#define SPARSEHIST_BASE_ERROR_H

#include <sparsehist.h>

__attribute__((format(printf, 3, 4))) void
error_describe(sparsehist_error *error, sparsehist_status status, const char *format, ...);

/* A macro, so that compilers and analysers see which status comes back. */
#define FAIL(error, status, ...) (error_describe(error, status, __VA_ARGS__), status)
#define FAIL_ARGUMENT(error, ...) FAIL(error, SPARSEHIST_ERROR_ARGUMENT, __VA_ARGS__)
#define FAIL_UNSUITED(error, ...) FAIL(error, SPARSEHIST_ERROR_UNSUITED, __VA_ARGS__)
#define FAIL_MISMATCH(error, ...) FAIL(error, SPARSEHIST_ERROR_MISMATCH, __VA_ARGS__)
#define FAIL_MEMORY(error) FAIL(error, SPARSEHIST_ERROR_MEMORY, "out of memory")

/* Passes on an error that was kept elsewhere, if it is one. */
static inline sparsehist_status error_forward(sparsehist_error *error, const sparsehist_error *from)
{
    if (error && from->status)
        *error = *from;
    return from->status;
}

#endif
