// Results have the same bits on one thread, on the library's threads and on a host's.
#include "tensors.h"
#include <atomic>
#include <thread>
#include <vector>

static void on_new_threads(void *host, size_t count, axiswise_task task, void *data) {
    std::vector<std::thread> threads;
    for (size_t index = count; index-- > 0;) threads.emplace_back(task, data, index);
    for (std::thread &thread : threads) thread.join();
    *static_cast<std::atomic<size_t> *>(host) += count;
}

static std::vector<float> column_deviations(const axiswise_context *context) {
    const DLDataType f32 = AXISWISE_F32;
    int64_t shape[] = {4001, 257};
    std::vector<float> values(shape[0] * shape[1]), results(shape[1]);
    for (size_t i = 0; i < values.size(); i++) values[i] = static_cast<float>(i * i % 1013) / 7;
    const DLTensor x = tensor(values.data(), f32, 2, shape);
    const DLTensor out = tensor(results.data(), f32, 1, shape + 1);
    const int32_t axis = 0;
    const axiswise_reduce_options options = {&axis, 1, false, 0, nullptr, nullptr};
    OK(axiswise_reduce(context, AXISWISE_STD, &x, &options, &out));
    return results;
}

int main() {
    const std::vector<float> expected = column_deviations(nullptr);
    CHECK(expected[0] > 30 && expected[0] < 50);
    std::atomic<size_t> tasks(0);
    const axiswise_context_options choices[] = {
        {1, nullptr, nullptr}, {3, nullptr, nullptr}, {4, on_new_threads, &tasks}};
    for (const axiswise_context_options &options : choices) {
        axiswise_context *context;
        OK(axiswise_context_create(&options, &context));
        CHECK(axiswise_context_threads(context) == options.threads);
        std::thread other([&] { CHECK(column_deviations(context) == expected); });
        CHECK(column_deviations(context) == expected);
        other.join();
        axiswise_context_destroy(context);
    }
    CHECK(tasks >= 4);

    axiswise_context *context = nullptr;
    const axiswise_context_options uncounted = {0, on_new_threads, &tasks};
    const axiswise_context_options too_many = {SIZE_MAX, nullptr, nullptr};
    FAILS(axiswise_context_create(&uncounted, &context), AXISWISE_INVALID_ARGUMENT, "threads");
    FAILS(axiswise_context_create(&too_many, &context), AXISWISE_INVALID_ARGUMENT, "1024");
    FAILS(axiswise_context_create(nullptr, nullptr), AXISWISE_INVALID_ARGUMENT, "context");
    std::thread([] { CHECK(axiswise_last_error() == nullptr); }).join();
    axiswise_context_destroy(context);
    OK(axiswise_context_create(nullptr, &context));
    CHECK(axiswise_context_threads(context) == axiswise_context_threads(nullptr));
    axiswise_context_destroy(context);
}
