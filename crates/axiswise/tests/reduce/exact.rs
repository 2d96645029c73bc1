//! Arithmetic without rounding.

use num_bigint::{BigInt, Sign};
use std::{cmp::Ordering, iter::Sum, ops};

/// `mantissa` · 2^`exponent`.
#[derive(Clone, Debug)]
pub struct Exact {
    mantissa: BigInt,
    exponent: i64,
}

impl Exact {
    pub fn int(value: i128) -> Exact {
        Exact { mantissa: value.into(), exponent: 0 }
    }

    pub fn power_of_two(exponent: i64) -> Exact {
        Exact { mantissa: 1.into(), exponent }
    }

    pub fn float(value: f64) -> Exact {
        assert!(value.is_finite());
        if value == 0.0 {
            return Exact::int(0);
        }
        let (biased, fraction) = (value.to_bits() >> 52 & 0x7FF, value.to_bits() & ((1 << 52) - 1));
        let whole = (fraction | u64::from(biased > 0) << 52) as i64 * value.signum() as i64;
        let zeros = whole.trailing_zeros();
        Exact {
            mantissa: (whole >> zeros).into(),
            exponent: biased.max(1) as i64 - 1075 + zeros as i64,
        }
    }

    pub fn abs(&self) -> Exact {
        Exact { mantissa: self.mantissa.magnitude().clone().into(), ..*self }
    }

    /// `(m, e)` with the value near m · 2ᵉ, where m has at most 62 bits and e is even.
    pub fn split(&self) -> (f64, i32) {
        let excess = self.mantissa.bits().saturating_sub(62);
        let leading = i64::try_from(&self.mantissa >> excess).unwrap() as f64;
        let exponent = (self.exponent + excess as i64) as i32;
        (leading * f64::from(1 + (exponent & 1)), exponent & !1)
    }

    pub fn to_f64(&self) -> f64 {
        let (leading, exponent) = self.split();
        libm::ldexp(leading, exponent)
    }

    /// The leading 200 bits, which keeps a long product short.
    pub fn truncated(self) -> Exact {
        let excess = self.mantissa.bits().saturating_sub(200);
        Exact { mantissa: self.mantissa >> excess, exponent: self.exponent + excess as i64 }
    }
}

impl ops::Add for &Exact {
    type Output = Exact;

    fn add(self, other: &Exact) -> Exact {
        let (low, high) =
            if self.exponent < other.exponent { (self, other) } else { (other, self) };
        if low.mantissa.sign() == Sign::NoSign {
            return high.clone();
        }
        Exact {
            mantissa: (&high.mantissa << (high.exponent - low.exponent)) + &low.mantissa,
            ..*low
        }
    }
}

impl ops::Sub for &Exact {
    type Output = Exact;

    fn sub(self, other: &Exact) -> Exact {
        self + &Exact { mantissa: -&other.mantissa, ..*other }
    }
}

impl ops::Mul for &Exact {
    type Output = Exact;

    fn mul(self, other: &Exact) -> Exact {
        Exact {
            mantissa: &self.mantissa * &other.mantissa,
            exponent: self.exponent + other.exponent,
        }
    }
}

impl Sum for Exact {
    fn sum<I: Iterator<Item = Exact>>(terms: I) -> Exact {
        terms.fold(Exact::int(0), |total, term| &total + &term)
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Exact) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Exact) -> Option<Ordering> {
        Some((self - other).mantissa.sign().cmp(&Sign::NoSign))
    }
}
