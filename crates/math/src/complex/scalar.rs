//! Complex functions of one number, over the whole range. They compute in `f64`.

use crate::ScalarReal;
use libm::{fma, hypot, scalbn};
use num_complex::{Complex, Complex64};
use std::f64::consts::LN_2;

const INFINITY: f64 = f64::INFINITY;

/// z / |z|, and 0 at 0. An infinite number gives its direction.
pub fn sign<T: ScalarReal>(z: Complex<T>) -> Complex<T> {
    let z = widen(z);
    narrow(if z.is_nan() {
        Complex::new(f64::NAN, f64::NAN)
    } else if z == Complex::ZERO {
        Complex::ZERO
    } else {
        let z = if has_infinity(z) { direction(z) } else { normalise(z).0 };
        z / hypot(z.re, z.im)
    })
}

/// The square root whose real part is not negative.
pub fn sqrt<T: ScalarReal>(z: Complex<T>) -> Complex<T> {
    let z = widen(z);
    if z.im.is_infinite() {
        return narrow(Complex::new(INFINITY, z.im));
    } else if z == Complex::ZERO {
        return narrow(Complex::new(0.0, z.im));
    }
    let half_exponent = normalise(z).1 / 2;
    let scaled = scale(z, -2 * half_exponent);
    let root = ((scaled.re.abs() + hypot(scaled.re, scaled.im)) / 2.0).sqrt();
    let large = scalbn(root, half_exponent);
    let small = z.im.abs() / (2.0 * large);
    let (re, im) = if z.re < 0.0 { (small, large) } else { (large, small) };
    // A NaN's sign depends on the CPU, so it must not reach an infinity.
    narrow(Complex::new(re, if z.im.is_nan() { im } else { im.copysign(z.im) }))
}

/// eᶻ.
pub fn exp<T: ScalarReal>(z: Complex<T>) -> Complex<T> {
    let z = widen(z);
    let (sin, cos) = libm::sincos(z.im);
    narrow(if z.im == 0.0 {
        Complex::new(libm::exp(z.re), z.im)
    } else if z.re.is_infinite() && !z.im.is_finite() {
        if z.re < 0.0 { Complex::ZERO } else { Complex::new(INFINITY, f64::NAN) }
    } else if z.re > 709.0 {
        // The modulus may overflow where a part does not. The first subtraction is exact.
        const LN_2_TIMES_1100: (f64, f64) = (762.4618986159398, -4.2444621076449e-15);
        let rest = libm::exp(z.re - LN_2_TIMES_1100.0);
        let rest = if rest < INFINITY { fma(-rest, LN_2_TIMES_1100.1, rest) } else { rest };
        scale(scale(Complex::new(cos, sin), 200) * rest, 900)
    } else {
        Complex::new(cos, sin) * libm::exp(z.re)
    })
}

/// The natural logarithm, with an imaginary part from −π to π.
pub fn log<T: ScalarReal>(z: Complex<T>) -> Complex<T> {
    let z = widen(z);
    let (re, im) = (z.re.abs(), z.im.abs());
    let (large, small) = if re < im { (im, re) } else { (re, im) };
    let log_modulus = if (0.5..2.0).contains(&large) && small > 0.0 {
        // Rounding a modulus near 1 would lose most of its logarithm.
        libm::log1p(fma(small, small, fma(large, large, -1.0))) / 2.0
    } else if (1e-300..1e300).contains(&large) {
        libm::log(hypot(re, im))
    } else {
        let (scaled, exponent) = normalise(z);
        fma(exponent.into(), LN_2, libm::log(hypot(scaled.re, scaled.im)))
    };
    narrow(Complex::new(log_modulus, libm::atan2(z.im, z.re)))
}

/// zʷ, on the branch of [`log`]. It is 1 where w is 0.
pub fn pow<T: ScalarReal>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    let (z, w) = (widen(z), widen(w));
    narrow(match (w.re, w.im) {
        (0.0, 0.0) => Complex::ONE,
        _ if z == Complex::ZERO && w.re > 0.0 => Complex::ZERO,
        (1.0, 0.0) => z,
        (2.0, 0.0) => multiply(z, z),
        (-1.0, 0.0) => divide(Complex::ONE, z),
        (0.5, 0.0) => sqrt(z),
        (real, 0.0) if z.im == 0.0 && (z.re > 0.0 || real.fract() == 0.0) => {
            Complex::new(libm::pow(z.re, real), 0.0)
        }
        (real, 0.0) => exp(log(z) * real),
        _ => exp(multiply(log(z), w)),
    })
}

/// The product. As in C99, it is infinite if one factor is and the other is not zero.
pub fn multiply(z: Complex64, w: Complex64) -> Complex64 {
    if z.is_finite() && w.is_finite() {
        let ((z, z_exponent), (w, w_exponent)) = (normalise(z), normalise(w));
        return scale(z * w, z_exponent + w_exponent);
    }
    let plain = z * w;
    if plain.re.is_nan() && plain.im.is_nan() && (has_infinity(z) || has_infinity(w)) {
        direction(z) * direction(w) * INFINITY
    } else {
        plain
    }
}

/// The quotient, with C99's infinities and zeros.
pub fn divide(z: Complex64, w: Complex64) -> Complex64 {
    if w == Complex::ZERO {
        return z * INFINITY.copysign(w.re);
    } else if has_infinity(z) && w.is_finite() {
        return direction(z) * w.conj() * INFINITY;
    } else if has_infinity(w) && z.is_finite() {
        return normalise(z).0 * direction(w).conj() * 0.0;
    }
    let ((z, z_exponent), (w, w_exponent)) = (normalise(z), normalise(w));
    let numerator = Complex::new(dot(z.re, w.re, z.im, w.im), dot(z.im, w.re, -z.re, w.im));
    scale(numerator / dot(w.re, w.re, w.im, w.im), z_exponent - w_exponent)
}

/// ab + cd, with little more than one rounding.
fn dot(a: f64, b: f64, c: f64, d: f64) -> f64 {
    let (first, second) = (a * b, c * d);
    let sum = first + second;
    let taken = sum - first;
    let sum_error = (first - (sum - taken)) + (second - taken);
    let error = sum_error + (fma(a, b, -first) + fma(c, d, -second));
    // Adding a zero error could change a zero's sign.
    if error == 0.0 { sum } else { sum + error }
}

/// `(m, e)` with z = m · 2ᵉ and the larger part of m near 2²⁵⁰, if z is finite and not zero.
///
/// That is high enough to keep a far smaller part, and low enough to multiply two of them.
fn normalise(z: Complex64) -> (Complex64, i32) {
    let exponent = libm::frexp(z.re.abs().max(z.im.abs())).1 - 250;
    (scale(z, -exponent), exponent)
}

fn scale(z: Complex64, exponent: i32) -> Complex64 {
    Complex::new(scalbn(z.re, exponent), scalbn(z.im, exponent))
}

fn has_infinity(z: Complex64) -> bool {
    z.re.is_infinite() || z.im.is_infinite()
}

/// A finite number that points the way z does. A NaN part counts as zero.
fn direction(z: Complex64) -> Complex64 {
    let part = |x: f64| match x {
        _ if x.is_infinite() => x.signum(),
        _ if x.is_nan() => 0.0,
        _ if has_infinity(z) => 0f64.copysign(x),
        _ => x,
    };
    Complex::new(part(z.re), part(z.im))
}

fn widen<T: ScalarReal>(z: Complex<T>) -> Complex64 {
    Complex::new(z.re.to_f64(), z.im.to_f64())
}

fn narrow<T: ScalarReal>(z: Complex64) -> Complex<T> {
    Complex::new(T::from_f64(z.re), T::from_f64(z.im))
}
