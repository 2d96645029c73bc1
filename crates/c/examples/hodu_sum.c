/* Prints the sum of each row of a matrix, as a program written for hodu's kernels would. */
#include <axiswise_hodu.h>
#include <stdio.h>

int main(void) {
    const float values[] = {1, 2, 3, 5, 7, 9};
    const size_t metadata[] = {
        2, 2, 3, /* rank, dims */
        3, 1, 0, /* strides, offset */
        1, 2,    /* the output's rank and shape */
        1, 1,    /* how many axes to reduce, and which */
        0, 3,    /* keep_dim, reduce_size */
    };
    float sums[2];
    sum_f32(values, sums, metadata);
    if (axiswise_hodu_last_error() != NULL) return 1;
    printf("%g %g\n", sums[0], sums[1]);
    return 0;
}
