/* Every function of axiswise.h, on good and bad arguments. */
#include "tensors.h"
#include <math.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

static const DLDataType f32 = AXISWISE_F32, f64 = AXISWISE_F64, f16 = AXISWISE_F16,
                        i32 = AXISWISE_I32, i64 = AXISWISE_I64, truth = AXISWISE_BOOL;
static int64_t two_by_three[] = {2, 3}, two_by_one[] = {2, 1}, two[] = {2}, three[] = {3};
static float values[] = {1, 5, 3, 7, 0, 2};

static void reductions(void) {
    const int32_t last = -1, twice[] = {1, -1};
    float results[6];
    int64_t index = -1;
    DLTensor x = tensor(values, f32, 2, two_by_three), out = tensor(results, f32, 0, NULL);
    DLTensor index_out = tensor(&index, i64, 0, NULL);
    axiswise_reduce_options options;
    axiswise_shape shape;
    OK(axiswise_reduce(NULL, AXISWISE_SUM, &x, NULL, &out));
    OK(axiswise_reduce(NULL, AXISWISE_ARGMAX, &x, NULL, &index_out));
    CHECK(results[0] == 18 && index == 3);

    memset(&options, 0, sizeof options);
    options.axes = &last, options.axis_count = 1, options.keepdims = true, options.correction = 1;
    out = tensor(results, f32, 2, two_by_one);
    OK(axiswise_reduce(NULL, AXISWISE_VAR, &x, &options, &out));
    CHECK(results[0] == 4 && results[1] == 13);

    bool present[] = {true, false, true};
    float floor = 4;
    DLTensor mask = tensor(present, truth, 1, three), initial = tensor(&floor, f32, 0, NULL);
    options.correction = 0, options.mask = &mask, options.initial = &initial;
    OK(axiswise_reduce(NULL, AXISWISE_MAX, &x, &options, &out));
    CHECK(results[0] == 4 && results[1] == 7);
    options.initial = &x;
    FAILS(axiswise_reduce(NULL, AXISWISE_MAX, &x, &options, &out), AXISWISE_INVALID_ARGUMENT, "one");

    DLTensor planned = tensor(NULL, i32, 2, two_by_three);
    options.mask = options.initial = NULL;
    OK(axiswise_reduce_shape(AXISWISE_MEAN, &planned, &options, &shape));
    CHECK(is_shape(&shape, f64, 2, two_by_one));
    options.axis_count = 0;
    OK(axiswise_reduce_shape(AXISWISE_SUM, &planned, &options, &shape));
    CHECK(is_shape(&shape, i64, 2, two_by_three));
    FAILS(axiswise_reduce(NULL, AXISWISE_SUM, &x, &options, &out), AXISWISE_BAD_SHAPE, "[2, 3]");
    options.axes = twice, options.axis_count = 2;
    FAILS(axiswise_reduce(NULL, AXISWISE_SUM, &x, &options, &out), AXISWISE_BAD_AXIS, "twice");
    options.axes = NULL;
    FAILS(axiswise_reduce(NULL, AXISWISE_SUM, &x, &options, &out), AXISWISE_INVALID_ARGUMENT, "axes");

    int64_t none = 0;
    DLTensor empty = tensor(NULL, f32, 1, &none);
    out.ndim = 0;
    FAILS(axiswise_reduce(NULL, AXISWISE_MIN, &empty, NULL, &out), AXISWISE_EMPTY_REDUCTION, "min");
    CHECK(results[0] == 4 && results[1] == 7);
}

static void scans(void) {
    float results[6];
    const float forwards[] = {1, 5, 5, 7, 7, 7}, backwards[] = {8, 3, 0, 2, 2, 0};
    DLTensor x = tensor(values, f32, 2, two_by_three), out = tensor(results, f32, 2, two_by_three);
    DLTensor planned = tensor(NULL, i32, 2, two_by_three);
    axiswise_scan_options options = {true, true};
    axiswise_shape shape;
    OK(axiswise_scan(NULL, AXISWISE_CUMMAX, &x, 1, NULL, &out));
    CHECK(memcmp(results, forwards, sizeof results) == 0);
    OK(axiswise_scan(NULL, AXISWISE_CUMSUM, &x, -1, &options, &out));
    FAILS(axiswise_scan(NULL, AXISWISE_CUMSUM, &x, 2, NULL, &out), AXISWISE_BAD_AXIS, "axis 2");
    for (size_t i = 0; i < COUNT(results); i++) CHECK(results[i] == backwards[i]);
    OK(axiswise_scan_shape(AXISWISE_CUMSUM, &planned, 0, &shape));
    CHECK(is_shape(&shape, i64, 2, two_by_three));
}

static void elementwise(void) {
    int32_t row[] = {10, 0, 30}, quotients[] = {-1, -1, -1}, limit = 4;
    double sums[6];
    const double column_major[] = {11, 17, 5, 0, 33, 32};
    int64_t strides[] = {1, 2};
    DLTensor x = tensor(values, f32, 2, two_by_three), y = tensor(row, i32, 1, three);
    DLTensor out = tensor(sums, f64, 2, two_by_three), high = tensor(&limit, i32, 0, NULL);
    axiswise_shape shape;
    OK(axiswise_elementwise_shape(AXISWISE_ADD, &x, &y, NULL, &shape));
    CHECK(is_shape(&shape, f64, 2, two_by_three));
    out.strides = strides;
    OK(axiswise_elementwise(NULL, AXISWISE_ADD, &x, &y, NULL, &out));
    CHECK(memcmp(sums, column_major, sizeof sums) == 0);
    OK(axiswise_elementwise(NULL, AXISWISE_WHERE, &x, &high, &y, &out));
    CHECK(sums[0] == 4 && sums[3] == 0 && sums[5] == 4);

    out = tensor(quotients, i32, 1, three);
    FAILS(axiswise_elementwise(NULL, AXISWISE_FMOD, &y, &y, NULL, &out), AXISWISE_BAD_VALUE, "zero");
    FAILS(axiswise_elementwise(NULL, AXISWISE_EXP, &y, NULL, NULL, &out), AXISWISE_BAD_DTYPE, "i32");
    FAILS(axiswise_elementwise(NULL, AXISWISE_ADD, &y, NULL, NULL, &out), AXISWISE_INVALID_ARGUMENT, "b ");
    FAILS(axiswise_elementwise(NULL, AXISWISE_ABS, &y, &y, NULL, &out), AXISWISE_INVALID_ARGUMENT, "takes 1");
    CHECK(quotients[0] == -1 && quotients[2] == -1);
    OK(axiswise_elementwise(NULL, AXISWISE_CLIP, &y, NULL, &high, &y));
    CHECK(row[0] == 4 && row[1] == 0 && row[2] == 4);
}

static void casts(void) {
    float large[] = {0, 1, 0, 1e6f};
    uint16_t halves[2];
    int64_t backwards = -2;
    DLTensor x = tensor(large, f32, 1, two), out = tensor(halves, f16, 1, two);
    x.strides = &backwards, x.byte_offset = 3 * sizeof(float);
    OK(axiswise_cast(NULL, &x, false, &out));
    CHECK(halves[0] == 0x7c00 && halves[1] == 0x3c00);
    OK(axiswise_cast(NULL, &x, true, &out));
    CHECK(halves[0] == 0x7bff);
}

static void bad_descriptions(void) {
    float result = -1;
    int64_t negative[] = {2, -3}, zeros[] = {0, 0}, huge[] = {INT64_MAX, 1};
    const DLTensor good = tensor(values, f32, 2, two_by_three), out = tensor(&result, f32, 0, NULL);
    DLTensor x;
#define REFUSED(change, status, cause) \
    x = good, change; FAILS(axiswise_reduce(NULL, AXISWISE_SUM, &x, NULL, &out), status, cause)
    REFUSED(x.data = NULL, AXISWISE_INVALID_ARGUMENT, "data");
    REFUSED(x.device.device_type = kDLCUDA, AXISWISE_INVALID_ARGUMENT, "CPU");
    REFUSED(x.ndim = -1, AXISWISE_INVALID_ARGUMENT, "ndim");
    REFUSED(x.ndim = 65, AXISWISE_BAD_SHAPE, "rank");
    REFUSED(x.shape = NULL, AXISWISE_INVALID_ARGUMENT, "shape");
    REFUSED(x.shape = negative, AXISWISE_INVALID_ARGUMENT, "-3");
    REFUSED(x.shape = huge, AXISWISE_BAD_SHAPE, "more elements");
    REFUSED(x.strides = huge, AXISWISE_BAD_SHAPE, "strides");
    REFUSED(x.byte_offset = UINT64_MAX, AXISWISE_INVALID_ARGUMENT, "byte_offset");
    REFUSED(x.dtype.lanes = 4, AXISWISE_BAD_DTYPE, "4 lanes");
    REFUSED(x.dtype.bits = 8, AXISWISE_BAD_DTYPE, "8 bits");
    FAILS(axiswise_reduce(NULL, (axiswise_reduction)AXISWISE_EXP, &good, NULL, &out),
          AXISWISE_INVALID_ARGUMENT, "axiswise_reduction");
    FAILS(axiswise_cast(NULL, NULL, false, &out), AXISWISE_INVALID_ARGUMENT, "axiswise_cast: x");
    FAILS(axiswise_cast(NULL, &good, false, NULL), AXISWISE_INVALID_ARGUMENT, "out");
    FAILS(axiswise_reduce_shape(AXISWISE_SUM, &good, NULL, NULL), AXISWISE_INVALID_ARGUMENT, "result");
    x = good, x.strides = zeros;
    FAILS(axiswise_cast(NULL, &good, false, &x), AXISWISE_BAD_SHAPE, "overlap");
    CHECK(result == -1 && values[0] == 1);
}

static void subnormals_survive_a_callers_flush_to_zero(void) {
#ifdef __SSE__
    uint32_t tiny[] = {1, 2}, sums[2];
    DLTensor x = tensor(tiny, f32, 1, two), out = tensor(sums, f32, 1, two);
    const unsigned flush = 0x8040, original = _mm_getcsr();
    _mm_setcsr(original | flush);
    const unsigned set = _mm_getcsr() & flush; /* valgrind ignores these bits */
    OK(axiswise_elementwise(NULL, AXISWISE_ADD, &x, &x, NULL, &out));
    CHECK((_mm_getcsr() & flush) == set && sums[0] == 2 && sums[1] == 4);
    _mm_setcsr(original);
#endif
}

int main(void) {
    CHECK(strcmp(axiswise_version(), AXISWISE_VERSION) == 0);
    reductions();
    scans();
    elementwise();
    casts();
    bad_descriptions();
    subnormals_survive_a_callers_flush_to_zero();
    return 0;
}
