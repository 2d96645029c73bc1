//! Zeros, infinities, NaNs, domain edges and exact cases of the real functions.

use crate::kernels::{self, Function};
use crate::samples::*;
use axiswise_math::ScalarReal;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Values that C99 treats specially, or that lie at the edge of a domain or of `T`'s range.
pub fn edges<T: ScalarReal>() -> Vec<f64> {
    let (smallest, largest) = limits::<T>();
    let subnormal = if size_of::<T>() == 4 { f32::from_bits(1).into() } else { f64::from_bits(1) };
    let magnitudes = [0.0, subnormal, smallest, 0.5, 1.0, 2.0, 2.5, 3.0, largest, INF, NAN];
    magnitudes.into_iter().flat_map(|x| [x, -x]).collect()
}

pub fn edge_pairs<T: ScalarReal>() -> Vec<[f64; 2]> {
    edges::<T>().into_iter().flat_map(|x| edges::<T>().into_iter().map(move |y| [x, y])).collect()
}

/// Asserts that `function` has the bits of `expected` on each case.
pub fn assert_same<T: ScalarReal, const N: usize>(
    function: Function,
    cases: &[[f64; N]],
    expected: impl Fn([f64; N]) -> f64,
) {
    for (&case, [result, _]) in cases.iter().zip(evaluate::<T, N>(&function, cases)) {
        let expected = round::<T>(expected(case));
        assert!(
            same(result, expected),
            "{}{case:?} is {result:e}, not {expected:e}",
            function.name
        );
    }
}

fn assert_values<T: ScalarReal>(function: Function, values: &[(f64, f64)]) {
    let cases: Vec<_> = values.iter().map(|&(x, _)| [x]).collect();
    assert_same::<T, 1>(function, &cases, |[x]| values.iter().find(|v| same(v.0, x)).unwrap().1);
}

fn is_special(x: f64) -> bool {
    x == 0.0 || x.abs() == 1.0 || !x.is_finite()
}

both_widths! {
    fn special_results_match_c99() {
        let check = |function: Function, c99: fn(f64) -> f64| {
            let mut cases: Vec<_> = edges::<T>().into_iter().map(|x| [x]).collect();
            cases.retain(|&[x]| is_special(round::<T>(c99(x))) || x.abs() < 1e-37 && c99(x) == x);
            assert_same::<T, 1>(function, &cases, |[x]| c99(x));
        };
        check(kernels::exp(), libm::exp);
        check(kernels::expm1(), libm::expm1);
        check(kernels::log(), libm::log);
        check(kernels::log1p(), libm::log1p);
        check(kernels::log2(), libm::log2);
        check(kernels::log10(), libm::log10);
        check(kernels::sin(), libm::sin);
        check(kernels::cos(), libm::cos);
        check(kernels::tan(), libm::tan);
        check(kernels::asin(), libm::asin);
        check(kernels::acos(), libm::acos);
        check(kernels::atan(), libm::atan);
        check(kernels::sinh(), libm::sinh);
        check(kernels::cosh(), libm::cosh);
        check(kernels::asinh(), libm::asinh);
        check(kernels::atanh(), libm::atanh);
        check(kernels::acosh(), |x| if x < 1.0 { NAN } else { libm::acosh(x) });
        check(kernels::tanh(), libm::tanh);
        check(kernels::erf(), libm::erf);
    }

    fn functions_keep_to_their_domains() {
        let outside = [1.5, 3.0, 2e3, 1e4, 3e7, 1e8, 1e30, INF];
        for bounded in [kernels::asin, kernels::acos, kernels::atanh] {
            assert_values::<T>(bounded(), &outside.map(|x| [(x, NAN), (-x, NAN)]).concat());
        }
        assert_values::<T>(kernels::acosh(), &outside.map(|x| [(1.0 / x, NAN), (-x, NAN)]).concat());
    }

    fn angles_on_the_axes_and_diagonals_match_c99() {
        let mut cases = edge_pairs::<T>();
        cases.retain(|&[y, x]| y.abs() == x.abs() || [y, x].iter().any(|x| *x == 0.0 || !x.is_finite()));
        assert_same::<T, 2>(kernels::atan2(), &cases, |[y, x]| libm::atan2(y, x));
    }

    fn special_powers_match_c99() {
        let mut cases = edge_pairs::<T>();
        cases.retain(|&[x, y]| y == 1.0 || y == 2.0 || is_special(round::<T>(libm::pow(x, y))));
        assert_same::<T, 2>(kernels::pow(), &cases, |[x, y]| libm::pow(x, y));
    }

    fn activations_take_their_limits() {
        let largest = limits::<T>().1;
        for function in [kernels::silu, kernels::gelu, kernels::gelu_tanh] {
            let fixed = [INF, largest, 0.0, -0.0, NAN].map(|x| (x, x));
            assert_values::<T>(function(), &fixed);
            assert_values::<T>(function(), &[(-INF, -0.0), (-largest, -0.0)]);
        }
        assert_values::<T>(kernels::sigmoid(), &[(-INF, 0.0), (0.0, 0.5), (INF, 1.0), (NAN, NAN)]);
        assert_values::<T>(kernels::softplus(), &[(-INF, 0.0), (INF, INF), (NAN, NAN)]);
    }

    fn saturating_functions_stay_within_one() {
        let cases: Vec<_> = (0..20_000).map(|i| [3.0 + f64::from(i) / 1000.0]).collect();
        for function in [kernels::tanh(), kernels::erf()] {
            assert!(evaluate::<T, 1>(&function, &cases).iter().all(|&[result, _]| result <= 1.0));
        }
    }

    fn logaddexp_of_non_finite_values() {
        let mut cases = edge_pairs::<T>();
        cases.retain(|[x, y]| !x.is_finite() || !y.is_finite());
        let expected = |[x, y]: [f64; 2]| if x.is_nan() || y.is_nan() { NAN } else { x.max(y) + 0.0 };
        assert_same::<T, 2>(kernels::logaddexp(), &cases, expected);
    }

    fn whole_logarithms_and_powers_are_exact() {
        let (octaves, decades) = if size_of::<T>() == 4 { (-149..128, 10) } else { (-1074..1024, 22) };
        let powers: Vec<_> = octaves.map(|n| (libm::scalbn(1.0, n), f64::from(n))).collect();
        assert_values::<T>(kernels::log2(), &powers);
        let cases: Vec<_> = powers.iter().map(|&(_, n)| [2.0, n]).collect();
        assert_same::<T, 2>(kernels::pow(), &cases, |[_, n]| libm::scalbn(1.0, n as i32));
        let powers: Vec<_> = (0..=decades).map(|n| (10u128.pow(n) as f64, f64::from(n))).collect();
        assert_values::<T>(kernels::log10(), &powers);
        let mut cases: Vec<_> = (2..200).flat_map(|x| (0..34).map(move |n| [x, n].map(f64::from))).collect();
        let countable = if size_of::<T>() == 4 { 1u64 << 24 } else { 1 << 53 };
        cases.retain(|&[x, n]| libm::pow(x, n) < countable as f64);
        assert_same::<T, 2>(kernels::pow(), &cases, |[x, n]| (x as u64).pow(n as u32) as f64);
    }
}
