//! The error bounds and special values of the complex functions.

use crate::exact::{Exact, exact};
use crate::kernels::{self, Function};
use crate::samples::{Range::*, *};
use crate::special::{assert_same, edge_pairs};
use axiswise_math::{ScalarReal, bounds::*};
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const ORDINARY: Range = Uniform(-2.0, 2.0);
const NUMBERS: &[[Range; 2]] = &[
    [Any; 2],
    [Tiny; 2],
    [Huge; 2],
    [ORDINARY; 2],
    [Near(1.0), Near(0.0)],
    [Near(0.0), Near(-1.0)],
    [Uniform(0.85, 0.99), Uniform(0.1, 0.5)],
];

type Pair = [Exact; 2];

fn modulus([re, im]: &Pair) -> Exact {
    (re.square() + im.square()).sqrt()
}

fn product([a, b]: Pair, [c, d]: Pair) -> Pair {
    [a.clone() * c.clone() - b.clone() * d.clone(), a * d + b * c]
}

fn quotient(z: Pair, [c, d]: Pair) -> Pair {
    let norm = c.square() + d.square();
    product(z, [c, -d]).map(|part| part / norm.clone())
}

fn exp([re, im]: Pair) -> Pair {
    let size = re.exp();
    [size.clone() * im.clone().cos(), size * im.sin()]
}

fn log([re, im]: [f64; 2]) -> Pair {
    [modulus(&[re, im].map(exact)).ln(), Exact::atan2(im, re)]
}

fn error<T>(value: &Pair, result: [f64; 2]) -> f64 {
    let size = modulus(value);
    value[0].ulps_from::<T>(result[0], &size).max(value[1].ulps_from::<T>(result[1], &size))
}

fn check<T: ScalarReal, const N: usize>(
    f: Function,
    cases: &[[f64; N]],
    oracle: fn([Exact; N]) -> Pair,
) {
    let results = cases.iter().zip(evaluate::<T, N>(&f, cases));
    let errors =
        results.map(|(&case, result)| (case, error::<T>(&oracle(case.map(exact)), result)));
    assert_within::<T, N>(f.name, COMPLEX_ULP, errors);
}

fn assert_values<T: ScalarReal, const N: usize>(f: Function, values: &[([f64; N], [f64; 2])]) {
    let cases: Vec<_> = values.iter().map(|value| value.0).collect();
    for ((case, expected), [re, im]) in values.iter().zip(evaluate::<T, N>(&f, &cases)) {
        let expected = expected.map(round::<T>);
        assert!(same(re, expected[0]) && same(im, expected[1]), "{}{case:?} is {re}, {im}", f.name);
    }
}

#[test]
fn powers() {
    let (large, zero) = (Uniform(-30.0, 30.0), Uniform(0.0, 0.0));
    let ranges = [[ORDINARY; 4], [large; 4], [ORDINARY, ORDINARY, Multiples(0.5, 8), zero]];
    let cases = draw::<f64, 4>(&ranges);
    let results = cases.iter().zip(evaluate::<f64, 4>(&kernels::complex_pow(), &cases));
    let errors = results.map(|(&[a, b, c, d], result)| {
        let logarithm = product(log([a, b]), [c, d].map(exact));
        let growth = modulus(&logarithm).to_f64() * COMPLEX_POW_GROWTH / f64::EPSILON;
        ([a, b, c, d], (error::<f64>(&exp(logarithm), result) - growth).max(0.0))
    });
    assert_within::<f64, 4>("complex pow", COMPLEX_ULP, errors);
    let values = [
        ([1.0, 1.0, 2.0, 0.0], [0.0, 2.0]),
        ([NAN, 1.0, 0.0, 0.0], [1.0, 0.0]),
        ([0.0, 0.0, 3.0, 1.0], [0.0, 0.0]),
        ([INF, 3.0, 1.0, 0.0], [INF, 3.0]),
        ([0.0, 2.0, -1.0, 0.0], [0.0, -0.5]),
        ([-4.0, 0.0, 0.5, 0.0], [0.0, 2.0]),
        ([-2.0, 0.0, 5.0, 0.0], [-32.0, 0.0]),
    ];
    assert_values::<f64, 4>(kernels::complex_pow(), &values);
}

both_widths! {
    fn arithmetic() {
        let (smallest, largest) = limits::<T>();
        let around_root = |x: f64| Uniform(-1.5 * x.sqrt(), 1.5 * x.sqrt());
        let sizes = [Any, Tiny, Huge, ORDINARY, around_root(smallest), around_root(largest)];
        let ranges: Vec<_> = sizes.iter().flat_map(|&z| sizes.map(|w| [z, z, w, w])).collect();
        let cases = draw::<T, 4>(&ranges);
        check::<T, 4>(kernels::complex_multiply(), &cases, |[a, b, c, d]| product([a, b], [c, d]));
        check::<T, 4>(kernels::complex_divide(), &cases, |[a, b, c, d]| quotient([a, b], [c, d]));
        let cases = draw::<T, 2>(&sizes.map(|size| [size; 2]));
        check::<T, 2>(kernels::complex_abs(), &cases, |z| [modulus(&z), exact(0.0)]);
        check::<T, 2>(kernels::complex_reciprocal(), &cases, |z| quotient([1.0, 0.0].map(exact), z));
    }

    fn a_number_over_itself_is_one() {
        let cases: Vec<_> = draw::<T, 2>(NUMBERS).iter().map(|&[a, b]| [a, b, a, b]).collect();
        assert!(evaluate::<T, 4>(&kernels::complex_divide(), &cases).iter().all(|z| *z == [1.0, 0.0]));
    }

    fn elementary_functions() {
        let reals = [ORDINARY, Near(0.0), Uniform(-105.0, 92.0), Uniform(-750.0, -700.0), Uniform(705.0, 712.0)];
        let ranges = reals.map(|re| [ORDINARY, Uniform(-2e5, 2e5), Tiny, Any].map(|im| [re, im]));
        check::<T, 2>(kernels::complex_exp(), &draw::<T, 2>(ranges.as_flattened()), exp);
        check::<T, 2>(kernels::complex_log(), &draw::<T, 2>(NUMBERS), |z| log(z.map(|x| x.to_f64())));
        let cases = draw::<T, 2>(NUMBERS);
        check::<T, 2>(kernels::complex_sign(), &cases, |z| z.clone().map(|part| part / modulus(&z)));
        check::<T, 2>(kernels::complex_sqrt(), &cases, |z| exp(log(z.map(|x| x.to_f64())).map(|x| x / exact(2.0))));
    }

    fn arithmetic_keeps_infinities_and_zeros() {
        let mut numbers = edge_pairs::<T>();
        numbers.retain(|z| z.iter().any(|x| !x.is_finite()) || z.contains(&0.0));
        assert_same::<T, 2>(kernels::complex_abs(), &numbers, |[re, im]| libm::hypot(re, im));

        let infinite = |z: [f64; 2]| z.iter().any(|x| x.is_infinite());
        let finite = |z: [f64; 2]| z.iter().all(|x| x.is_finite());
        let zero = |z: [f64; 2]| z == [0.0; 2];
        let pairs = numbers.iter().flat_map(|&[a, b]| numbers.iter().map(move |&[c, d]| [a, b, c, d]));
        let cases: Vec<_> = pairs.collect();
        let products = evaluate::<T, 4>(&kernels::complex_multiply(), &cases);
        let quotients = evaluate::<T, 4>(&kernels::complex_divide(), &cases);
        for (i, &[a, b, c, d]) in cases.iter().enumerate() {
            let (z, w, product, quotient) = ([a, b], [c, d], products[i], quotients[i]);
            let non_zero = |z| infinite(z) || finite(z) && !zero(z);
            let holds = (!(infinite(z) && non_zero(w)) || infinite(product))
                && (!(infinite(z) && finite(w) || non_zero(z) && zero(w)) || infinite(quotient))
                && (!(finite(z) && infinite(w)) || zero(quotient));
            assert!(holds, "{z:?} and {w:?} give {product:?} and {quotient:?}");
        }
    }

    fn special_values_match_c99() {
        assert_values::<T, 2>(kernels::complex_sqrt(), &[
            ([-4.0, 0.0], [0.0, 2.0]),
            ([-4.0, -0.0], [0.0, -2.0]),
            ([-0.0, -0.0], [0.0, -0.0]),
            ([NAN, -INF], [INF, -INF]),
            ([-INF, 1.0], [0.0, INF]),
            ([INF, -1.0], [INF, -0.0]),
            ([INF, NAN], [INF, NAN]),
            ([-INF, NAN], [NAN, INF]),
            ([-INF, -NAN], [NAN, INF]),
            ([NAN, 1.0], [NAN, NAN]),
        ]);
        assert_values::<T, 2>(kernels::complex_exp(), &[
            ([0.0, -0.0], [1.0, -0.0]),
            ([INF, 0.0], [INF, 0.0]),
            ([INF, 2.0], [-INF, INF]),
            ([-INF, 2.0], [-0.0, 0.0]),
            ([-INF, NAN], [0.0, 0.0]),
            ([INF, INF], [INF, NAN]),
            ([1.0, INF], [NAN, NAN]),
            ([INF, -1e-45], [INF, -INF]),
            ([NAN, 0.0], [NAN, 0.0]),
        ]);
        assert_values::<T, 2>(kernels::complex_log(), &[
            ([1.0, 0.0], [0.0, 0.0]),
            ([-0.0, -0.0], [-INF, -PI]),
            ([1.0, INF], [INF, FRAC_PI_2]),
            ([INF, INF], [INF, FRAC_PI_4]),
            ([NAN, INF], [INF, NAN]),
            ([1.0, NAN], [NAN, NAN]),
        ]);
        assert_values::<T, 2>(kernels::complex_sign(), &[
            ([0.0, 0.0], [0.0, 0.0]),
            ([0.0, -3.0], [0.0, -1.0]),
            ([-INF, 2.0], [-1.0, 0.0]),
            ([NAN, 2.0], [NAN, NAN]),
        ]);
    }
}
