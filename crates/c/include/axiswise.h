/* axiswise: reductions, scans, elementwise operations and casts over DLPack tensors. C99 or C++11.
 *
 * Tensors are in the CPU's memory, at any strides (NULL strides are row-major) and any alignment.
 * The caller owns them all, and allocates each output; a `_shape` function says how. An output may
 * overlap an input, but not itself. A call that fails leaves its output untouched.
 *
 * Any number of threads may call at once, on one context too. No pointer is kept after a call. */
#ifndef AXISWISE_H
#define AXISWISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axiswise_dlpack.h"
#include "axiswise_enums.h"

#ifdef __cplusplus
extern "C" {
#endif

#define AXISWISE_MAX_RANK 64

/* Errors ------------------------------------------------------------------------------------- */

typedef enum axiswise_status {
    AXISWISE_OK = 0,
    AXISWISE_INVALID_ARGUMENT = 1, /* a null pointer, an unknown op, a tensor on a GPU, ... */
    AXISWISE_BAD_AXIS = 2,         /* out of range, or given twice */
    AXISWISE_BAD_SHAPE = 3,        /* shapes that do not fit, or impossible strides */
    AXISWISE_BAD_DTYPE = 4,        /* unknown, or unsuited to the operation */
    AXISWISE_EMPTY_REDUCTION = 5,  /* an extreme of no elements */
    AXISWISE_BAD_VALUE = 6,        /* integer division by zero, a negative integer exponent */
    AXISWISE_OUT_OF_MEMORY = 7,
    AXISWISE_INTERNAL_ERROR = 8    /* a bug in axiswise; the output may be partly written */
} axiswise_status;

/* The cause and remedy if this thread's latest status was a failure, and otherwise NULL.
 * The text lasts until the thread's next call that returns a status. */
const char *axiswise_last_error(void);

/* The library's version, such as "1.2.3". */
const char *axiswise_version(void);

/* Contexts ----------------------------------------------------------------------------------- */

/* Threads and scratch memory. Wherever one is taken, NULL is the process's default context. */
typedef struct axiswise_context axiswise_context;

typedef void (*axiswise_task)(void *data, size_t index);

/* Calls task(data, index) once for each index below count, on any threads and in any order, and
 * returns when all have returned. It must not throw. Any thread that uses the context calls it. */
typedef void (*axiswise_parallel_for)(void *host, size_t count, axiswise_task task, void *data);

/* All zeros are the defaults. */
typedef struct axiswise_context_options {
    /* The caller's included. 0 is AXISWISE_NUM_THREADS, or else the available CPUs. */
    size_t threads;
    /* If set, axiswise starts no threads, and `threads` must say how many this runs on. */
    axiswise_parallel_for parallel_for;
    /* Passed to parallel_for. */
    void *host;
} axiswise_context_options;

/* `options` may be NULL. */
axiswise_status axiswise_context_create(const axiswise_context_options *options,
                                        axiswise_context **context);

/* Stops the context's threads and frees it. No call may be using it. NULL does nothing. */
void axiswise_context_destroy(axiswise_context *context);

/* The threads that a call may use, or 0 if an AXISWISE_ variable spoils the default context. */
size_t axiswise_context_threads(const axiswise_context *context);

/* Operations --------------------------------------------------------------------------------- */

/* A result's default dtype and its shape. The `_shape` functions fill one from the arguments of
 * the call that they describe. They read no input's elements, so `data` may still be NULL. */
typedef struct axiswise_shape {
    DLDataType dtype;
    int32_t ndim;
    int64_t shape[AXISWISE_MAX_RANK];
} axiswise_shape;

/* All zeros, or a NULL pointer in place of the struct, reduce everything to a 0-d tensor. */
typedef struct axiswise_reduce_options {
    const int32_t *axes;     /* negative ones count from the last; NULL is all axes */
    size_t axis_count;       /* 0 with a non-NULL `axes` reduces nothing */
    bool keepdims;           /* keep each reduced axis, with length 1 */
    double correction;       /* var and std divide by N - correction */
    const DLTensor *mask;    /* bool, broadcast to x; elements where it is false are absent */
    const DLTensor *initial; /* one element that joins every lane; a `_shape` call reads it */
} axiswise_reduce_options;

/* The dtype of `out` chooses the result's: an f32 sum of bf16 is rounded only once. */
axiswise_status axiswise_reduce(const axiswise_context *context, axiswise_reduction op,
                                const DLTensor *x, const axiswise_reduce_options *options,
                                const DLTensor *out);
axiswise_status axiswise_reduce_shape(axiswise_reduction op, const DLTensor *x,
                                      const axiswise_reduce_options *options,
                                      axiswise_shape *result);

/* All zeros, or a NULL pointer in place of the struct, scan forwards and inclusively. */
typedef struct axiswise_scan_options {
    bool exclusive; /* leave each element out of its own result, and start from the identity */
    bool reverse;   /* run from the last element to the first */
} axiswise_scan_options;

/* A running reduction along one axis. `out` has the shape of x, and its dtype is the result's. */
axiswise_status axiswise_scan(const axiswise_context *context, axiswise_scan_op op,
                              const DLTensor *x, int32_t axis,
                              const axiswise_scan_options *options, const DLTensor *out);
axiswise_status axiswise_scan_shape(axiswise_scan_op op, const DLTensor *x, int32_t axis,
                                    axiswise_shape *result);

/* op(a), op(a, b), where(a, b, c) or clip(a, b, c), with NumPy's broadcasting and promotion.
 * Operands that the operation does not take are NULL, as is a bound of clip that is left open.
 * A number is a 0-d tensor. The result must reach the dtype of `out` by a same-kind cast. */
axiswise_status axiswise_elementwise(const axiswise_context *context, axiswise_elementwise_op op,
                                     const DLTensor *a, const DLTensor *b, const DLTensor *c,
                                     const DLTensor *out);
axiswise_status axiswise_elementwise_shape(axiswise_elementwise_op op, const DLTensor *a,
                                           const DLTensor *b, const DLTensor *c,
                                           axiswise_shape *result);

/* Copies x, broadcast, into the dtype and layout of `out`, rounding once. With `saturate`, floats
 * that overflow become the largest finite value. */
axiswise_status axiswise_cast(const axiswise_context *context, const DLTensor *x, bool saturate,
                              const DLTensor *out);

#ifdef __cplusplus
}
#endif

#endif
