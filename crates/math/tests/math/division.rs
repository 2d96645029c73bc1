//! Remainders and whole quotients, bit for bit.

use crate::exact::exact;
use crate::kernels;
use crate::samples::{Range::*, *};
use crate::special::{assert_same, edge_pairs};
use axiswise_math::ScalarReal;

/// The magnitude up to which `T` holds every integer.
fn countable<T>() -> f64 {
    (1u64 << if size_of::<T>() == 4 { 24 } else { 53 }) as f64
}

fn cases<T: ScalarReal>() -> Vec<[f64; 2]> {
    let reach = countable::<T>() * 2.0;
    let mut cases = draw::<T, 2>(&[
        [Any; 2],
        [Tiny; 2],
        [Huge; 2],
        [Uniform(-100.0, 100.0), Uniform(-3.0, 3.0)],
        [Multiples(0.1, 1000), Multiples(0.1, 5)],
        [Uniform(-reach, reach), Uniform(-2.0, 2.0)],
        [Near(0.0), Uniform(-2.0, 2.0)],
    ]);
    cases.extend(edge_pairs::<T>());
    // Quotients that round up to the last countable integer.
    let last = |y: f64| round::<T>(y * countable::<T>());
    cases.extend(
        [1.5, 3.0, 1.75].into_iter().flat_map(|y| [-4.0, -2.0, 0.0, 4.0].map(|d| [last(y) + d, y])),
    );
    cases.iter().map(|case| case.map(round::<T>)).collect()
}

fn python_remainder([x, y]: [f64; 2]) -> f64 {
    let rest = x % y;
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest.copysign(y) }
}

fn floor_quotient<T: ScalarReal>(x: f64, y: f64) -> f64 {
    let rounded = round::<T>(x / y);
    if x.is_infinite() && y != 0.0 {
        f64::NAN
    } else if rounded.is_nan() || rounded.abs() > countable::<T>() || x == 0.0 {
        rounded
    } else if y.is_infinite() {
        if (x < 0.0) == (y < 0.0) { 0.0 } else { -1.0 }
    } else {
        // The nudge undoes the oracle's own rounding of a whole quotient.
        (exact(x) / exact(y) + exact(if rounded.abs() < 0.5 { 0.0 } else { 1e-50 }))
            .floor()
            .to_f64()
    }
}

both_widths! {
    fn remainders_are_exact() {
        assert_same::<T, 2>(kernels::fmod(), &cases::<T>(), |[x, y]| x % y);
        assert_same::<T, 2>(kernels::remainder(), &cases::<T>(), python_remainder);
    }

    fn quotients_are_exact() {
        assert_same::<T, 2>(kernels::floor_divide(), &cases::<T>(), |[x, y]| floor_quotient::<T>(x, y));
        assert_same::<T, 2>(kernels::trunc_divide(), &cases::<T>(), |[x, y]| {
            floor_quotient::<T>(x.abs(), y.abs()) * x.signum() * y.signum()
        });
    }
}
