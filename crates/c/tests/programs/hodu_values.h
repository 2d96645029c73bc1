/* hodu's dtypes, decoded without the library's help. Little-endian only. */
#ifndef HODU_VALUES_H
#define HODU_VALUES_H

#include "check.h"
#include <math.h>

typedef enum { FLOAT, SIGNED, UNSIGNED, TRUTH } kind;

typedef struct {
    kind family;
    int size;
    int fraction_bits;
} dtype;

static const dtype type_f8e4m3 = {FLOAT, 1, 3}, type_f8e5m2 = {FLOAT, 1, 2},
                   type_f8e5m4 = {FLOAT, 1, 2}, type_bf16 = {FLOAT, 2, 7},
                   type_f16 = {FLOAT, 2, 10}, type_f32 = {FLOAT, 4, 23}, type_f64 = {FLOAT, 8, 52},
                   type_i8 = {SIGNED, 1, 0}, type_i16 = {SIGNED, 2, 0}, type_i32 = {SIGNED, 4, 0},
                   type_i64 = {SIGNED, 8, 0}, type_u8 = {UNSIGNED, 1, 0},
                   type_u16 = {UNSIGNED, 2, 0}, type_u32 = {UNSIGNED, 4, 0},
                   type_u64 = {UNSIGNED, 8, 0}, type_bool = {TRUTH, 1, 0};

static uint64_t load(dtype type, const void *base, size_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)base + index * type.size, type.size);
    return bits;
}

static uint64_t all_bits(dtype type) { return UINT64_MAX >> (64 - 8 * type.size); }
static uint64_t sign_bit(dtype type) { return all_bits(type) / 2 + 1; }
static int bias(dtype type) { return (1 << (8 * type.size - type.fraction_bits - 2)) - 1; }
static int has_infinity(dtype type) { return type.fraction_bits != 3; }

static double decode(dtype type, uint64_t bits) {
    uint64_t one = (uint64_t)1 << type.fraction_bits, magnitude = bits & (sign_bit(type) - 1);
    int exponent = (int)(magnitude / one);
    double fraction = (double)(magnitude % one) / (double)one;
    double value = exponent ? ldexp(1 + fraction, exponent - bias(type))
                            : ldexp(fraction, 1 - bias(type));
    if (magnitude == sign_bit(type) - 1) return NAN;
    if (has_infinity(type) && exponent == 2 * bias(type) + 1) value = fraction ? NAN : INFINITY;
    return bits & sign_bit(type) ? -value : value;
}

/* (1 + quarters / 4) * 2^exponent, which every float dtype holds. */
static uint64_t encode(dtype type, int exponent, unsigned quarters) {
    return ((uint64_t)(exponent + bias(type)) * 4 + quarters) << (type.fraction_bits - 2);
}

static double largest_finite(dtype type) {
    return has_infinity(type) ? ldexp(2 - ldexp(1, -type.fraction_bits), bias(type)) : 448;
}

static int is_nan(dtype type, uint64_t bits) {
    return type.family == FLOAT && isnan(decode(type, bits));
}

static int is_true(dtype type, uint64_t bits) {
    return type.family == FLOAT ? decode(type, bits) != 0 : bits != 0;
}

static int is_less(dtype type, uint64_t a, uint64_t b) {
    switch (type.family) {
    case FLOAT: return decode(type, a) < decode(type, b);
    case SIGNED: return (a ^ sign_bit(type)) < (b ^ sign_bit(type));
    case UNSIGNED: return a < b;
    default: return !a && b;
    }
}

#endif
