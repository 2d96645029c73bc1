//! The error bounds of the real functions.

use crate::exact::{Exact, exact};
use crate::kernels::{self, Function};
use crate::samples::{Range::*, *};
use axiswise_math::{ScalarReal, bounds::*};
use std::f64::consts::FRAC_PI_2;

/// Where exponentials overflow and underflow in each width, and the ranges between.
const EXPONENTS: &[[Range; 1]] = &[
    [Any],
    [Tiny],
    [Near(0.0)],
    [Uniform(-1.5, 1.5)],
    [Uniform(-20.0, 20.0)],
    [Uniform(-110.0, -85.0)],
    [Uniform(87.0, 90.0)],
    [Uniform(-755.0, -705.0)],
    [Uniform(708.0, 711.0)],
];
const SIGMOIDS: &[[Range; 1]] = &[
    [Any],
    [Tiny],
    [Near(0.0)],
    [Uniform(-2.5, 2.5)],
    [Uniform(-10.0, 10.0)],
    [Uniform(5.0, 22.0)],
    [Uniform(-9.5, -5.0)],
];
const ANGLES: &[[Range; 1]] = &[
    [Any],
    [Near(0.0)],
    [Uniform(-7.0, 7.0)],
    [Uniform(-2e5, 2e5)],
    [Uniform(-2e12, 2e12)],
    [Uniform(0.7, 0.9)],
    [Multiples(FRAC_PI_2, 100_000)],
    [Multiples(FRAC_PI_2, 700_000_000_000)],
    [Multiples(FRAC_PI_2, 1 << 50)],
];

fn check<T: ScalarReal>(
    f: Function,
    bound: f64,
    ranges: &[[Range; 1]],
    oracle: fn(Exact) -> Exact,
) {
    let cases = draw::<T, 1>(ranges);
    let results = cases.iter().zip(evaluate::<T, 1>(&f, &cases));
    let errors = results.map(|(&[x], [result, _])| ([x], oracle(exact(x)).ulps::<T>(result)));
    assert_within::<T, 1>(f.name, bound, errors);
}

fn check_gelu<T: ScalarReal>(f: Function, gate: fn(Exact) -> Exact) {
    let cases = draw::<T, 1>(SIGMOIDS);
    let results = cases.iter().zip(evaluate::<T, 1>(&f, &cases));
    let (tail, body): (Vec<_>, Vec<_>) = results
        .map(|(&[x], [result, _])| {
            let value = exact(x) * gate(exact(x));
            let size = if x < GELU_TAIL { exact(1.0) } else { value.clone() };
            ([x], value.ulps_from::<T>(result, &size))
        })
        .partition(|([x], _)| *x < GELU_TAIL);
    assert_within::<T, 1>(f.name, ACTIVATION_ULP, body.into_iter());
    assert_within::<T, 1>(&format!("{} tail", f.name), GELU_TAIL_EPSILONS, tail.into_iter());
}

both_widths! {
    fn exponentials() {
        check::<T>(kernels::exp(), ELEMENTARY_ULP, EXPONENTS, Exact::exp);
        check::<T>(kernels::expm1(), ELEMENTARY_ULP, EXPONENTS, Exact::expm1);
    }

    fn logarithms() {
        let ranges = [[Positive], [Near(1.0)], [Uniform(0.74, 0.76)], [Uniform(0.3, 3.5)], [Uniform(1e-44, 1e-38)]];
        check::<T>(kernels::log(), ELEMENTARY_ULP, &ranges, Exact::ln);
        check::<T>(kernels::log2(), ELEMENTARY_ULP, &ranges, |x| x.ln() / exact(2.0).ln());
        check::<T>(kernels::log10(), ELEMENTARY_ULP, &ranges, |x| x.ln() / exact(10.0).ln());
        let ranges = [[Positive], [Tiny], [Near(0.0)], [Uniform(-0.9999, 2.5)]];
        check::<T>(kernels::log1p(), ELEMENTARY_ULP, &ranges, Exact::log1p);
    }

    fn sine_and_cosine() {
        check::<T>(kernels::sin(), ELEMENTARY_ULP, ANGLES, Exact::sin);
        check::<T>(kernels::cos(), ELEMENTARY_ULP, ANGLES, Exact::cos);
    }

    fn the_angle_nearest_to_a_quarter_turn() {
        let x = if size_of::<T>() == 4 { libm::scalbn(16367173.0, 72) } else { libm::scalbn(6381956970095103.0, 797) };
        check::<T>(kernels::cos(), ELEMENTARY_ULP, &[[Uniform(x, x)]], Exact::cos);
        check::<T>(kernels::tan(), ELEMENTARY_ULP, &[[Uniform(x, x)]], Exact::tan);
    }

    fn activations() {
        check::<T>(kernels::tanh(), ELEMENTARY_ULP, SIGMOIDS, |x| {
            let grown = (x * exact(2.0)).expm1();
            grown.clone() / (grown + exact(2.0))
        });
        check::<T>(kernels::erf(), ACTIVATION_ULP, SIGMOIDS, Exact::erf);
        check::<T>(kernels::sigmoid(), ACTIVATION_ULP, EXPONENTS, Exact::sigmoid);
        check::<T>(kernels::silu(), ACTIVATION_ULP, EXPONENTS, |x| x.clone() * x.sigmoid());
        check::<T>(kernels::softplus(), ACTIVATION_ULP, EXPONENTS, |x| {
            if x.to_f64() > 1000.0 { x } else { x.exp().log1p() }
        });
    }

    fn gelus() {
        check_gelu::<T>(kernels::gelu(), |x| ((x / exact(2.0).sqrt()).erf() + exact(1.0)) / exact(2.0));
        check_gelu::<T>(kernels::gelu_tanh(), |x| {
            let cubic = x.clone() * (exact(1.0) + x.square() * exact(44715.0) / exact(1e6));
            (cubic * (exact(8.0) / Exact::pi()).sqrt()).sigmoid()
        });
    }

    fn powers() {
        // The second value is the result's logarithm, so that few results are 0, 1 or infinite.
        let reach = Uniform(1.2 * limits::<T>().0.ln(), 1.01 * limits::<T>().1.ln());
        let bases = [Positive, Near(1.0), Uniform(0.6, 1.6), Uniform(1.45, 1.55), Uniform(0.0, 100.0)];
        let mut cases = draw::<T, 2>(&bases.map(|base| [base, reach]));
        cases.retain(|&[x, _]| x != 1.0);
        cases.iter_mut().for_each(|[x, y]| *y = round::<T>(*y / libm::log(*x)));
        cases.extend(draw::<T, 2>(&[[Uniform(-9.0, 9.0), Multiples(1.0, 30)], [Positive, Any]]));
        let results = cases.iter().zip(evaluate::<T, 2>(&kernels::pow(), &cases));
        let errors = results.map(|(&[x, y], [result, _])| {
            let sign = exact(if x < 0.0 && y % 2.0 != 0.0 { -1.0 } else { 1.0 });
            ([x, y], (sign * (exact(x.abs()).ln() * exact(y)).exp()).ulps::<T>(result))
        });
        assert_within::<T, 2>("pow", POW_ULP, errors);
    }

    fn logaddexp() {
        let cases = draw::<T, 2>(&[
            [Any; 2],
            [Uniform(-2.0, 1.0); 2],
            [Uniform(-40.0, 40.0); 2],
            [Near(0.0), Uniform(-60.0, 0.0)],
        ]);
        let results = cases.iter().zip(evaluate::<T, 2>(&kernels::logaddexp(), &cases));
        let errors = results.map(|(&[x, y], [result, _])| {
            let (high, low) = (exact(x.max(y)), exact(x.min(y)));
            let value = high.clone() + (low - high).exp().log1p();
            let beyond = 1.0 - ELEMENTARY_ULP / value.ulps::<T>(result);
            ([x, y], if beyond > 0.0 { beyond * value.ulps_from::<T>(result, &exact(1.0)) } else { 0.0 })
        });
        assert_within::<T, 2>("logaddexp", LOGADDEXP_EPSILONS, errors);
    }

    fn tangent_and_inverses() {
        let unit = [[Near(0.0)], [Uniform(-1.0, 1.0)], [Uniform(0.49, 0.55)], [Uniform(0.9999, 1.0)]];
        check::<T>(kernels::tan(), ELEMENTARY_ULP, ANGLES, Exact::tan);
        check::<T>(kernels::asin(), ELEMENTARY_ULP, &unit, Exact::asin);
        check::<T>(kernels::acos(), ELEMENTARY_ULP, &unit, Exact::acos);
        check::<T>(kernels::atan(), ELEMENTARY_ULP, SIGMOIDS, Exact::atan);
    }

    fn hyperbolic_functions() {
        let ranges = &EXPONENTS[1..];
        check::<T>(kernels::sinh(), ELEMENTARY_ULP, ranges, Exact::sinh);
        check::<T>(kernels::cosh(), ELEMENTARY_ULP, ranges, Exact::cosh);
        check::<T>(kernels::asinh(), ELEMENTARY_ULP, SIGMOIDS, Exact::asinh);
        let ranges = [[Uniform(1.0, 1.001)], [Uniform(1.0, 1.2)], [Uniform(1.0, 5.0)], [Uniform(1.0, 5e3)], [Uniform(1.0, 2e8)], [Uniform(1.0, 3e38)]];
        check::<T>(kernels::acosh(), ELEMENTARY_ULP, &ranges, Exact::acosh);
        let ranges = [[Near(0.0)], [Uniform(-0.3, 0.3)], [Uniform(-0.99999, 0.99999)]];
        check::<T>(kernels::atanh(), ELEMENTARY_ULP, &ranges, Exact::atanh);
    }

    fn angles_of_points() {
        let near_a_half = [Uniform(0.5, 0.56), Uniform(0.95, 1.0)];
        let cases = draw::<T, 2>(&[[Any; 2], [Tiny; 2], [Huge; 2], [Uniform(-2.0, 2.0); 2], near_a_half]);
        let results = cases.iter().zip(evaluate::<T, 2>(&kernels::atan2(), &cases));
        let errors = results.map(|(&[y, x], [result, _])| ([y, x], Exact::atan2(y, x).ulps::<T>(result)));
        assert_within::<T, 2>("atan2", ELEMENTARY_ULP, errors);
    }
}
