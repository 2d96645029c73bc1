//! The real functions that are not vectorised. They compute in `f64` and round once more for `f32`.

use axiswise_simd::SimdFloatElement;

/// `f32` or `f64`.
pub trait ScalarReal: SimdFloatElement + 'static {
    /// Converts exactly.
    fn to_f64(self) -> f64;

    /// Rounds to nearest even.
    fn from_f64(value: f64) -> Self;

    /// The low 32 bits of the encoding.
    fn low_bits(self) -> u32;
}

impl ScalarReal for f32 {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn from_f64(value: f64) -> f32 {
        value as f32
    }

    #[inline(always)]
    fn low_bits(self) -> u32 {
        self.to_bits()
    }
}

impl ScalarReal for f64 {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline(always)]
    fn from_f64(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn low_bits(self) -> u32 {
        self.to_bits() as u32
    }
}

macro_rules! through_f64 {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),+) = $function:path;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<T: ScalarReal>($($argument: T),+) -> T {
            T::from_f64($function($($argument.to_f64()),+))
        }
    )*};
}

through_f64! {
    /// The tangent of an angle in radians.
    tan(x) = libm::tan;
    /// The inverse sine.
    asin(x) = libm::asin;
    /// The inverse cosine.
    acos(x) = libm::acos;
    /// The inverse tangent.
    atan(x) = libm::atan;
    /// The angle of the point (x, y), from −π to π.
    atan2(y, x) = libm::atan2;
    /// The hyperbolic sine.
    sinh(x) = libm::sinh;
    /// The hyperbolic cosine.
    cosh(x) = libm::cosh;
    /// The inverse hyperbolic sine.
    asinh(x) = libm::asinh;
    /// The inverse hyperbolic cosine.
    acosh(x) = precise_acosh;
    /// The inverse hyperbolic tangent.
    atanh(x) = libm::atanh;
    /// √(x² + y²), with no overflow or underflow on the way.
    hypot(x, y) = libm::hypot;
}

/// The float next to `x` in the direction of `y`.
#[inline]
pub fn nextafter<T: ScalarReal>(x: T, y: T) -> T {
    let (x, y) = (x.to_f64(), y.to_f64());
    let single = size_of::<T>() == size_of::<f32>();
    T::from_f64(if single {
        libm::nextafterf(x as f32, y as f32).into()
    } else {
        libm::nextafter(x, y)
    })
}

/// The usual formula passes 2 ulp near 1, so this one keeps the rounding errors of x + √(x² − 1).
fn precise_acosh(x: f64) -> f64 {
    if x < 1.0 {
        return f64::NAN;
    } else if x == 1.0 || x >= 2.0 {
        return libm::acosh(x);
    }
    let excess = x - 1.0;
    let square = libm::fma(excess, excess, 2.0 * excess);
    let square_low = libm::fma(excess, excess, 2.0 * excess - square);
    let root = square.sqrt();
    let root_low = (libm::fma(-root, root, square) + square_low) / (2.0 * root);
    let sum = x + root;
    libm::log(sum) + ((x - sum) + root + root_low) / sum
}
