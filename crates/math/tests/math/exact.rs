//! The oracle: 256-bit floats, and errors measured against them.

use astro_float_num::{BigFloat, Consts, RoundingMode};
use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

const BITS: usize = 256;
const ROUNDING: RoundingMode = RoundingMode::None;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().unwrap());
}

#[derive(Clone)]
pub struct Exact(BigFloat);

/// Converts a finite value.
pub fn exact(value: f64) -> Exact {
    let (fraction, exponent) = libm::frexp(value);
    Exact(BigFloat::from_f64(fraction, BITS)).scale(exponent)
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Exact {
            type Output = Exact;

            fn $method(self, other: Exact) -> Exact {
                Exact(BigFloat::$method(&self.0, &other.0, BITS, ROUNDING))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Exact {
    type Output = Exact;

    fn neg(self) -> Exact {
        Exact(BigFloat::neg(&self.0))
    }
}

macro_rules! transcendental {
    ($($name:ident),*) => {$(
        pub fn $name(self) -> Exact {
            CONSTANTS.with_borrow_mut(|constants| Exact(self.0.$name(BITS, ROUNDING, constants)))
        }
    )*};
}

impl Exact {
    transcendental!(ln, sin, cos, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh);

    pub fn pi() -> Exact {
        CONSTANTS.with_borrow_mut(|constants| Exact(constants.pi(BITS, ROUNDING)))
    }

    /// Arguments are clamped to where the result is far outside the range of `f64`.
    pub fn exp(self) -> Exact {
        let x = self.0.clamp(&exact(-5000.0).0, &exact(5000.0).0);
        CONSTANTS.with_borrow_mut(|constants| Exact(x.exp(BITS, ROUNDING, constants)))
    }

    pub fn expm1(self) -> Exact {
        if self.exponent() < -100 { self } else { self.exp() - exact(1.0) }
    }

    pub fn log1p(self) -> Exact {
        if self.exponent() < -100 { self } else { (self + exact(1.0)).ln() }
    }

    pub fn sqrt(self) -> Exact {
        Exact(self.0.sqrt(BITS, ROUNDING))
    }

    pub fn square(&self) -> Exact {
        self.clone() * self.clone()
    }

    pub fn sigmoid(self) -> Exact {
        exact(1.0) / (exact(1.0) + (-self).exp())
    }

    /// By Taylor's series, up to where the result is within 2⁻⁷⁵ of ±1.
    pub fn erf(self) -> Exact {
        if self.to_f64().abs() > 7.0 {
            return exact(self.to_f64().signum());
        }
        let (ratio, mut term, mut sum) = (-self.square(), self.clone(), self);
        for n in (1..).map(f64::from) {
            term = term * ratio.clone() / exact(n);
            sum = sum + term.clone() / exact(2.0 * n + 1.0);
            if term.0.is_zero() || term.exponent() < sum.exponent() - 100 {
                break;
            }
        }
        sum * exact(2.0) / Exact::pi().sqrt()
    }

    pub fn atan2(y: f64, x: f64) -> Exact {
        let half_turn = Exact::pi() * exact(y.signum());
        if x == 0.0 {
            return half_turn / exact(2.0);
        }
        let angle = (exact(y) / exact(x)).atan();
        if x < 0.0 { angle + half_turn } else { angle }
    }

    pub fn floor(self) -> Exact {
        Exact(self.0.floor())
    }

    /// The e with 2ᵉ⁻¹ ≤ |self| < 2ᵉ.
    fn exponent(&self) -> i32 {
        if self.0.is_zero() { -100_000 } else { self.0.exponent().expect("a finite value") }
    }

    fn scale(mut self, exponent: i32) -> Exact {
        if !self.0.is_zero() {
            self.0.set_exponent(self.exponent() + exponent);
        }
        self
    }

    /// To within an ulp.
    pub fn to_f64(&self) -> f64 {
        let top_word = self.0.mantissa_digits().unwrap().last().copied().unwrap_or(0);
        let magnitude = libm::scalbn(top_word as f64, self.exponent() - 64);
        if self.0.is_negative() { -magnitude } else { magnitude }
    }

    /// How far `result` is from this value, in `T`'s ulps at `size`.
    pub fn ulps_from<T>(&self, result: f64, size: &Exact) -> f64 {
        let (digits, lowest, highest) = match size_of::<T>() {
            4 => (24, f32::MIN_EXP, f32::MAX_EXP),
            _ => (53, f64::MIN_EXP, f64::MAX_EXP),
        };
        if result.is_nan() {
            return f64::INFINITY;
        }
        // Rounding treats infinity as the first power of two that is out of range.
        let overflow = exact(1.0).scale(highest);
        let clamp = |x: &BigFloat| Exact(x.clamp(&(-overflow.clone()).0, &overflow.0));
        let result = if result.is_finite() {
            exact(result)
        } else {
            overflow.clone() * exact(result.signum())
        };
        let ulp_exponent = size.exponent().max(lowest) - digits;
        (result - clamp(&self.0)).scale(-ulp_exponent).to_f64().abs()
    }

    /// How far `result` is from this value, in this value's ulps.
    pub fn ulps<T>(&self, result: f64) -> f64 {
        self.ulps_from::<T>(result, self)
    }
}
