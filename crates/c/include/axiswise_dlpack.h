/* DLTensor: from DLPack's own header if that is already included or is <dlpack/dlpack.h>, and
 * otherwise the few declarations that axiswise needs, with the same layout. */
#ifndef AXISWISE_DLPACK_H
#define AXISWISE_DLPACK_H

#if !defined(DLPACK_DLPACK_H_) && defined(__has_include)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#endif

#ifndef DLPACK_DLPACK_H_
#include <stdint.h>

typedef enum { kDLCPU = 1, kDLCUDA = 2, kDLCUDAHost = 3, kDLROCMHost = 11 } DLDeviceType;

typedef struct {
    DLDeviceType device_type;
    int32_t device_id;
} DLDevice;

typedef struct {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} DLDataType;

typedef struct {
    void *data;
    DLDevice device;
    int32_t ndim;
    DLDataType dtype;
    int64_t *shape;
    int64_t *strides;     /* in elements; NULL is row-major */
    uint64_t byte_offset; /* from data to the element at index 0 of every axis */
} DLTensor;
#endif

#endif
