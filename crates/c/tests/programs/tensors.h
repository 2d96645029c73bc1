/* Short ways to make and check tensors. */
#ifndef TENSORS_H
#define TENSORS_H

#include "check.h"
#include <axiswise.h>

#define OK(call) CHECK((call) == AXISWISE_OK && axiswise_last_error() == NULL)
#define FAILS(call, status, cause) CHECK((call) == (status) && mentions(axiswise_last_error(), cause))

static inline DLTensor tensor(void *data, DLDataType dtype, int32_t ndim, int64_t *shape) {
    DLTensor result = {data, {kDLCPU, 0}, ndim, dtype, shape, NULL, 0};
    return result;
}

static inline int is_shape(const axiswise_shape *got, DLDataType dtype, int32_t ndim,
                           const int64_t *shape) {
    return memcmp(&got->dtype, &dtype, sizeof dtype) == 0 && got->ndim == ndim &&
           (ndim == 0 || memcmp(got->shape, shape, ndim * sizeof *shape) == 0);
}

#endif
