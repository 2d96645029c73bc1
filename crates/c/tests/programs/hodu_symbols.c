/* Calls every hodu symbol on seeded random layouts, against a plain loop. */
#include "hodu_values.h"
#include <axiswise_hodu.h>

typedef enum { sum, prod, max, min, mean, var, std_, norm, argmax, argmin, any, all } operation;

typedef struct {
    const char *name;
    void (*function)(const void *, void *, const size_t *);
    operation op;
    const dtype *type;
} symbol;

#define ONE(name, op, type) {#name "_" #type, name##_##type, op, &type_##type},
#define FLOATS(name, op) \
    ONE(name, op, f8e4m3) ONE(name, op, f8e5m2) ONE(name, op, bf16) \
    ONE(name, op, f16) ONE(name, op, f32) ONE(name, op, f64)
#define NUMBERS(op) \
    FLOATS(op, op) ONE(op, op, i8) ONE(op, op, i16) ONE(op, op, i32) ONE(op, op, i64) \
    ONE(op, op, u8) ONE(op, op, u16) ONE(op, op, u32) ONE(op, op, u64)
#define EVERY(op) NUMBERS(op) ONE(op, op, bool)

static const symbol symbols[] = {
    NUMBERS(sum) NUMBERS(prod) NUMBERS(max) NUMBERS(min)
    FLOATS(mean, mean) FLOATS(var, var) FLOATS(std, std_) FLOATS(norm, norm)
    EVERY(argmax) EVERY(argmin) EVERY(any) EVERY(all) ONE(any, any, f8e5m4) ONE(all, all, f8e5m4)
};

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 32;
}

static size_t below(size_t limit) { return (size_t)(random_bits() >> 8) % limit; }

static void shuffled(size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = below(i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

enum { MOST_AXES = 20 };

typedef struct {
    size_t rank, dims[MOST_AXES], strides[MOST_AXES], offset, stored;
    /* The reduced axes in scan order, and the others. */
    size_t reduced[MOST_AXES], reduced_count, kept[MOST_AXES], kept_count, lane, outputs;
} layout;

/* Round 0 is large enough for threads, and round 1 is above hodu's own limit of 16 axes. */
static layout random_layout(int round) {
    layout l;
    size_t order[MOST_AXES];
    memset(&l, 0, sizeof l);
    l.rank = round == 0 ? 2 : round == 1 ? (size_t)MOST_AXES : below(5);
    l.offset = below(4);
    size_t span = 1, end = 0;
    shuffled(order, l.rank);
    for (size_t i = 0; i < l.rank; i++) {
        size_t axis = round % 4 == 2 ? l.rank - 1 - i : order[i];
        size_t extent = round == 0 ? 150 + below(50) : round == 1 ? 1 + (axis % 3 == 0)
                      : below(16) == 0 ? 0 : below(8) == 0 && span < 40 ? 17 + below(30)
                      : 1 + below(5);
        size_t stride = below(12) == 0 ? 0 : span * (below(4) == 0 ? 2 : 1);
        size_t reach = extent ? stride * (extent - 1) : 0, is_reversed = below(4) == 0;
        l.dims[axis] = extent;
        l.strides[axis] = is_reversed ? 0 - stride : stride;
        *(is_reversed ? &l.offset : &end) += reach;
        span += reach;
    }
    l.stored = l.offset + end + 1;
    shuffled(l.reduced, l.rank);
    l.reduced_count = l.rank == 0 || below(8) == 0 ? 0 : 1 + below(l.rank);
    l.lane = l.outputs = 1;
    for (size_t axis = 0; axis < l.rank; axis++) {
        int is_reduced = 0;
        for (size_t i = 0; i < l.reduced_count; i++) is_reduced |= l.reduced[i] == axis;
        *(is_reduced ? &l.lane : &l.outputs) *= l.dims[axis];
        if (!is_reduced) l.kept[l.kept_count++] = axis;
    }
    return l;
}

/* The distance to the row-major `index` among some of the axes. */
static size_t distance(const layout *l, const size_t *axes, size_t count, size_t index) {
    size_t total = 0;
    while (count--) {
        total += index % l->dims[axes[count]] * l->strides[axes[count]];
        index /= l->dims[axes[count]];
    }
    return total;
}

/* Allocated exactly, as the other buffers are, so that valgrind sees any step outside. */
static size_t *describe(const layout *l) {
    size_t words[4 * MOST_AXES + 6], n = 0, keep_dim = below(2);
    words[n++] = l->rank;
    for (size_t i = 0; i < l->rank; i++) words[n++] = l->dims[i];
    for (size_t i = 0; i < l->rank; i++) words[n++] = l->strides[i];
    words[n++] = l->offset;
    size_t rank_at = n++;
    for (size_t axis = 0, k = 0; axis < l->rank; axis++) {
        if (k < l->kept_count && l->kept[k] == axis) words[n++] = l->dims[l->kept[k++]];
        else if (keep_dim) words[n++] = 1;
    }
    if (n == rank_at + 1 && below(2)) words[n++] = 1;
    words[rank_at] = n - rank_at - 1;
    words[n++] = l->reduced_count;
    for (size_t i = 0; i < l->reduced_count; i++) words[n++] = l->reduced[i];
    words[n++] = keep_dim;
    words[n++] = l->lane;
    return (size_t *)memcpy(malloc(n * sizeof(size_t)), words, n * sizeof(size_t));
}

/* Few distinct values, so that extremes tie. A long product stays near 1, and odd. */
static void *random_input(dtype type, operation op, size_t count) {
    uint64_t palette[6];
    for (size_t i = 0; i < COUNT(palette); i++) {
        int is_unit = op == prod && (count > 30 || i < 3);
        uint64_t magnitude = type.family != FLOAT ? random_bits() | 1
                           : is_unit ? encode(type, 0, 0)
                           : encode(type, (int)below(4) - 2, (unsigned)below(4));
        palette[i] = magnitude ^ (below(2) ? sign_bit(type) : 0);
    }
    size_t zeros_in_8 = op == any ? 5 + below(4) : op == prod ? below(8) == 0 : below(2);
    char *input = (char *)malloc(count * type.size);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = below(8) < zeros_in_8 ? 0 : palette[below(COUNT(palette))];
        memcpy(input + i * type.size, &bits, type.size);
    }
    if (type.family == FLOAT && below(6) == 0) memset(input + below(count) * type.size, 255, type.size);
    return input;
}

static int is_right_float(dtype type, operation op, const uint64_t *lane, size_t n, double got) {
    double total = 0, product = 1, squares = 0, deviations = 0;
    for (size_t i = 0; i < n; i++) total += decode(type, lane[i]);
    for (size_t i = 0; i < n; i++) {
        double x = decode(type, lane[i]);
        product *= x;
        squares += x * x;
        deviations += (x - total / n) * (x - total / n);
    }
    double want = op == sum ? total : op == prod ? product : op == mean ? total / n
                : op == var ? deviations / n : op == std_ ? sqrt(deviations / n) : sqrt(squares);
    if (isnan(want)) return isnan(got);
    if (!isfinite(got)) return fabs(want) > largest_finite(type);
    /* Half an ulp, and the library's bound. These sums of quarters are exact. */
    double rounding = ldexp(fmax(fabs(want), ldexp(1, 1 - bias(type))), -1 - type.fraction_bits);
    double slack = op == sum ? 0 : ldexp(fabs(want), type.size == 8 ? -40 : -18);
    return fabs(got - want) <= rounding + slack;
}

static int is_right(const symbol *s, const layout *l, const uint64_t *lane, uint64_t got) {
    dtype type = *s->type;
    size_t n = l->lane, best = 0, true_count = 0;
    int is_max = s->op == max || s->op == argmax;
    uint64_t total = 0, product = 1;
    for (size_t i = 0; i < n; i++) {
        int wins = is_max ? is_less(type, lane[best], lane[i]) : is_less(type, lane[i], lane[best]);
        if (!is_nan(type, lane[best]) && (wins || is_nan(type, lane[i]))) best = i;
        true_count += is_true(type, lane[i]);
        total += lane[i];
        product *= lane[i];
    }
    switch (s->op) {
    case any: return got == (true_count > 0);
    case all: return got == (true_count == n);
    case argmax:
    case argmin: return got == (n > 1 ? best / (n / l->dims[l->reduced[0]]) : 0);
    case max:
    case min:
        if (n > 0) return is_nan(type, lane[best]) ? is_nan(type, got) : got == lane[best];
        if (type.family == FLOAT)
            return decode(type, got) == (is_max ? -1 : 1) * (has_infinity(type) ? INFINITY : 448);
        return got == ((is_max ? 0 : all_bits(type)) ^ (type.family == SIGNED ? sign_bit(type) : 0));
    default:
        if (type.family == FLOAT) return is_right_float(type, s->op, lane, n, decode(type, got));
        return got == ((s->op == sum ? total : product) & all_bits(type));
    }
}

static void check_symbol(const symbol *s, int round) {
    layout l = random_layout(round);
    dtype result = s->op >= any ? type_bool : s->op >= argmax ? type_i32 : *s->type;
    size_t *metadata = describe(&l);
    void *input = random_input(*s->type, s->op, l.stored);
    void *output = malloc(l.outputs * result.size);
    uint64_t *lane = (uint64_t *)malloc(l.lane * sizeof(uint64_t));
    s->function(input, output, metadata);
    CHECK(axiswise_hodu_last_error() == NULL);
    for (size_t at = 0; at < l.outputs; at++) {
        size_t start = l.offset + distance(&l, l.kept, l.kept_count, at);
        for (size_t i = 0; i < l.lane; i++)
            lane[i] = load(*s->type, input, start + distance(&l, l.reduced, l.reduced_count, i));
        if (!is_right(s, &l, lane, load(result, output, at))) {
            printf("%s, round %d: output %zu of %zu, over %zu elements, is wrong: %#llx\n", s->name,
                   round, at, l.outputs, l.lane, (unsigned long long)load(result, output, at));
            exit(1);
        }
    }
    free(lane), free(output), free(input), free(metadata);
}

int main(void) {
    CHECK(COUNT(symbols) == 142);
    for (size_t i = 0; i < COUNT(symbols); i++)
        for (int round = 0; round < 60; round++) check_symbol(&symbols[i], round);
    return 0;
}
