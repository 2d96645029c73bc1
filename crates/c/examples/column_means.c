/* Prints the mean of each column of a matrix, asking the library what output to allocate. */
#include <axiswise.h>
#include <stdio.h>
#include <stdlib.h>

static void check(axiswise_status status) {
    if (status != AXISWISE_OK) {
        fprintf(stderr, "%s\n", axiswise_last_error());
        exit(1);
    }
}

int main(void) {
    float values[] = {1, 2, 3, 5, 7, 9};
    int64_t shape[] = {2, 3};
    int32_t axis = 0;
    DLTensor x = {values, {kDLCPU, 0}, 2, AXISWISE_F32, shape, NULL, 0};
    axiswise_reduce_options options = {.axes = &axis, .axis_count = 1};

    axiswise_shape result;
    check(axiswise_reduce_shape(AXISWISE_MEAN, &x, &options, &result));
    float *means = malloc(result.shape[0] * sizeof(float));
    DLTensor out = {means, {kDLCPU, 0}, result.ndim, result.dtype, result.shape, NULL, 0};
    check(axiswise_reduce(NULL, AXISWISE_MEAN, &x, &options, &out));

    printf("%g %g %g\n", means[0], means[1], means[2]);
    free(means);
    return 0;
}
