//! An angle as n π/2 + r, with |r| at most about π/4.

use crate::Real;
use crate::coefficients::{TWO_OVER_PI_DOUBLE, TWO_OVER_PI_SINGLE};
use crate::double_word::{Constant, ordered_sum, product, sum};
use crate::rare::redo_lanes;
use crate::real::{binade, lookup, rounder};
use axiswise_simd::{fma, prelude::*};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

const QUARTER_TURN: Constant = Constant(FRAC_PI_2, 6.123233995736766e-17);

/// `[n + rounder, r's high word, r's low word]`, for an `x` that is not negative. Only the last two
/// bits of n are sure to be right.
#[inline(always)]
pub fn reduce<S: Simd, V: Real<S>>(x: V) -> [V; 3] {
    let nearest = fma(x, x.constant(FRAC_2_PI), rounder(x));
    let minus_n = rounder(x) - nearest;
    let (middle, middle_error) =
        product(minus_n, x.by_width(-4.371138828673793e-8, QUARTER_TURN.1));
    let (high, error) = ordered_sum(fma(minus_n, x.constant(FRAC_PI_2), x), middle);
    let last_word = x.by_width(-1.7151245100058819e-15, -1.4973849048591698e-33);
    let low = fma(minus_n, last_word, middle_error) + error;
    // Beyond this, three words of π/2 are too few.
    let huge = x.simd_gt(x.by_width(131_072.0, 1e12)) & x.simd_lt(x.constant(f64::INFINITY));
    redo_lanes!(huge, reduce_huge(x), [nearest, high, low])
}

/// Payne and Hanek's method: with x = m · 2ᵉ for an integer m, the bits of 2/π that lie above
/// 2²⁻ᵉ only add whole turns.
#[inline(always)]
fn reduce_huge<S: Simd, V: Real<S>>(x: V) -> [V; 3] {
    let integers = x.constant((1u64 << V::FRACTION_BITS) as f64);
    let m = V::from_bits(x.to_bits() - binade(x).to_bits() + integers.to_bits());
    let [a, b, c, d] = digits_of_two_over_pi(x);

    // Whole quarter turns leave the two largest products before anything is rounded.
    let (first, first_error) = product(m, a);
    let turns = (first * x.constant(0.25)).round_ties_even();
    let first = fma(turns, x.constant(-4.0), first) + first_error;
    let (second, second_error) = product(m, b);
    let whole = second.round_ties_even();
    let second = second - whole;
    let more = (first + second).round_ties_even();
    let (large, large_error) = sum(first - more, second);

    let (third, third_error) = product(m, c);
    let (small, small_error) = sum(second_error, third);
    let (fraction, error) = sum(large, small);
    let fraction_low = (large_error + error) + fma(m, d, small_error + third_error);

    let (quarter, quarter_low) = QUARTER_TURN.split(x);
    let (high, error) = product(fraction, quarter);
    let low = fma(fraction_low, quarter, fma(fraction, quarter_low, error));
    [whole + more + rounder(x), high, low]
}

/// 2ᵉ · 2/π modulo 4, as a sum of four floats with three bits to spare in each.
#[inline(always)]
fn digits_of_two_over_pi<S: Simd, V: Real<S>>(x: V) -> [V; 4] {
    let (word_bits, digit_bits) = (if V::SINGLE { 32u32 } else { 64 }, V::FRACTION_BITS - 2);
    // The first bit that counts is number e − 2 of the fraction, which follows 16 zeros.
    let table_start = x.constant((1u64 << (V::FRACTION_BITS + 2 - 16)) as f64);
    let position = (x.to_bits() - table_start.to_bits()) >> V::FRACTION_BITS;
    let (index, unused) = (position >> word_bits.ilog2(), word_bits - word_bits.ilog2());
    let (left, right) = (position << unused >> unused, !position << unused >> unused);
    let mut window = [index; 4];
    for (i, word) in window.iter_mut().enumerate() {
        let entry: V = if const { V::SINGLE } {
            lookup(TWO_OVER_PI_SINGLE[i..].first_chunk::<16>().unwrap(), index)
        } else {
            lookup(TWO_OVER_PI_DOUBLE[i..].first_chunk::<16>().unwrap(), index)
        };
        *word = entry.to_bits();
    }
    for i in 0..3 {
        window[i] = window[i] << left | window[i + 1] >> 1 >> right;
    }

    let (mut digits, mut leading_one) = ([x; 4], x.constant(16.0));
    let rest = word_bits - digit_bits;
    for digit in &mut digits {
        let [a, b, c, _] = window;
        *digit = V::from_bits(a >> rest | leading_one.to_bits()) - leading_one;
        leading_one *= x.constant(1.0 / (1u64 << digit_bits) as f64);
        window = [a << digit_bits | b >> rest, b << digit_bits | c >> rest, c << digit_bits, c];
    }
    digits
}
