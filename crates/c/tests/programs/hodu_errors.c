/* Bad calls leave the output untouched. Each prints its error, which should match stderr's line. */
#include "check.h"
#include <axiswise_hodu.h>
#include <pthread.h>

static const float input[6] = {1, 2, 3, 4, 5, 6};
/* 2x3, summed over axis 1. */
static const size_t good[12] = {2, 2, 3, 3, 1, 0, 1, 2, 1, 1, 0, 3};

static void check_failed(const char *cause) {
    CHECK(mentions(axiswise_hodu_last_error(), cause));
    printf("axiswise: %s\n", axiswise_hodu_last_error());
}

static void check_refused(const float *x, const size_t *metadata, const char *cause) {
    float output[2] = {-1, -1};
    sum_f32(x, output, metadata);
    check_failed(cause);
    CHECK(output[0] == -1 && output[1] == -1);
}

static void check_word_refused(size_t index, size_t value, const char *cause) {
    size_t *metadata = (size_t *)memcpy(malloc(sizeof good), good, sizeof good);
    metadata[index] = value;
    check_refused(input, metadata, cause);
    free(metadata);
}

static void *fail_elsewhere(void *unused) {
    CHECK(axiswise_hodu_last_error() == NULL);
    check_refused(NULL, good, "input");
    return unused;
}

/* The zeros are never written, so they take no memory. */
static void check_indices_beyond_int32(void) {
    size_t n = (size_t)INT32_MAX + 2;
    size_t metadata[] = {1, n, 1, 0, 0, 1, 0, 0, n};
    uint8_t *bytes = (uint8_t *)calloc(n, 1);
    int32_t index = -1;
    CHECK(bytes != NULL);
    bytes[n - 1] = 1;
    argmax_u8(bytes, &index, metadata);
    check_failed("2147483648");
    CHECK(index == -1);
    bytes[n - 2] = 1;
    argmax_u8(bytes, &index, metadata);
    CHECK(index == INT32_MAX && axiswise_hodu_last_error() == NULL);
    free(bytes);
}

int main(int argc, char **argv) {
    const size_t repeated[] = {2, 2, 3, 3, 1, 0, 0, 2, 1, 1, 0, 9};
    const size_t empty[] = {1, 0, 1, 0, 0, 1, 0, 0, 0};
    float output[2] = {-1, -1};
    pthread_t thread;

    check_refused(input, NULL, "sum_f32: metadata");
    sum_f32(input, NULL, good);
    check_failed("output");
    check_word_refused(0, 65, "rank");
    check_word_refused(0, SIZE_MAX, "rank");
    check_word_refused(3, SIZE_MAX / 2, "strides");
    check_word_refused(5, SIZE_MAX / 2, "offset");
    check_word_refused(6, 1000, "output's rank");
    check_word_refused(7, 3, "use [2]");
    check_word_refused(8, 3, "reduce_dims");
    check_word_refused(9, 2, "reduce_dims");
    check_word_refused(9, SIZE_MAX, "reduce_dims");
    check_word_refused(10, 1, "use [2, 1]");
    check_word_refused(11, 2, "reduce_size");
    check_refused(input, repeated, "distinct");

    CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && mentions(axiswise_hodu_last_error(), "distinct"));
    sum_f32(input, output, good);
    CHECK(axiswise_hodu_last_error() == NULL && output[0] == 6 && output[1] == 15);
    /* An empty std::vector's data is null. */
    sum_f32(NULL, output, empty);
    CHECK(axiswise_hodu_last_error() == NULL && output[0] == 0);

    if (argc > 1 && strcmp(argv[1], "--huge") == 0) check_indices_beyond_int32();
    return 0;
}
