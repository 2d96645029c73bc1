//! Zeros, infinities, NaNs, domain edges and exact cases of the real functions.

use crate::kernels::{self, Function};
use crate::samples::*;
use axiswise_math::{ScalarReal, scalar};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Values that C99 treats specially, or that lie at the edge of a domain or of `T`'s range.
pub fn edges<T: ScalarReal>() -> Vec<f64> {
    let (smallest, largest) = limits::<T>();
    let subnormal = scalar::nextafter(T::from(0u8), T::from(1u8)).to_f64();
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
        check(kernels::tanh(), libm::tanh);
        check(kernels::erf(), libm::erf);
    }

    fn scalar_functions_keep_to_their_domains() {
        let at = |function: fn(T) -> T, x: f64| function(T::from_f64(x)).to_f64();
        for odd in [scalar::tan, scalar::asin, scalar::atan, scalar::sinh, scalar::asinh, scalar::atanh] {
            assert!([0.0, -0.0, NAN].into_iter().all(|x| same(at(odd, x), x)));
        }
        for x in [1.5, 3.0, 1e4, 3e7, 1e30, INF, NAN] {
            for bounded in [scalar::asin, scalar::acos, scalar::atanh] {
                assert!(at(bounded, x).is_nan() && at(bounded, -x).is_nan());
            }
            assert!(at(scalar::acosh, -x).is_nan() && at(scalar::acosh, 1.0 / x).is_nan());
        }
        assert_eq!([1.0, INF].map(|x| at(scalar::acosh, x)), [0.0, INF]);
        assert_eq!([-1.0, 1.0].map(|x| at(scalar::atanh, x)), [-INF, INF]);
        assert_eq!([scalar::sinh, scalar::cosh, scalar::asinh].map(|f| at(f, -INF)), [-INF, INF, -INF]);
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

#[test]
fn nextafter_steps_in_its_own_width() {
    assert_eq!(scalar::nextafter(1f32, 2.0), 1.0 + f32::EPSILON);
    assert_eq!(scalar::nextafter(1f64, 0.0), 1.0 - f64::EPSILON / 2.0);
    assert_eq!(scalar::nextafter(0f32, -1.0), -f32::from_bits(1));
    assert!(scalar::nextafter(0f32, -0.0).is_sign_negative());
    assert!(scalar::nextafter(0f64, -0.0).is_sign_negative());
    assert!(scalar::nextafter(1f32, f32::NAN).is_nan());
}
