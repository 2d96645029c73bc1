//! What each reduction must give, from exact arithmetic.

use crate::{exact::Exact, inputs::format, support::same};
use axiswise::{DType, Reduction, Scalar};

/// The elements of one result that are present, each with its index.
pub struct Lane {
    pub elements: Vec<(usize, Scalar)>,
    pub dtype: DType,
    pub correction: f64,
}

fn parts(value: Scalar) -> [f64; 2] {
    if let Scalar::Complex(z) = value { [z.re, z.im] } else { [value.to_f64(), 0.0] }
}

pub fn is_nan(value: Scalar) -> bool {
    parts(value).iter().any(|part| part.is_nan())
}

pub fn is_finite(value: Scalar) -> bool {
    parts(value).iter().all(|part| part.is_finite())
}

pub fn is_zero(value: Scalar) -> bool {
    parts(value) == [0.0; 2]
}

fn integer(value: Scalar) -> i128 {
    if let Scalar::Int(int) = value { int } else { value.to_f64() as i128 }
}

pub fn exact(value: Scalar, part: usize) -> Exact {
    match value {
        Scalar::Int(int) if part == 0 => Exact::int(int),
        _ => Exact::float(parts(value)[part]),
    }
}

/// Whether some number that rounds to `got` in `dtype` has a `measure` from `low` to `high`.
pub fn rounds_from(
    got: f64,
    dtype: DType,
    low: &Exact,
    high: &Exact,
    measure: impl Fn(Exact) -> Exact,
) -> bool {
    let (most, least, digits) = format(dtype);
    if !got.is_finite() {
        let largest = if dtype == DType::F8E4M3 {
            464.0
        } else {
            2f64.powi(most) * (2.0 - 2f64.powi(1 - digits))
        };
        let (above, below) =
            (measure(Exact::float(largest)) <= *high, measure(Exact::float(-largest)) >= *low);
        return if got.is_nan() {
            dtype == DType::F8E4M3 && (above || below)
        } else if got > 0.0 {
            above
        } else {
            below
        };
    }
    let exponent = ((got.to_bits() >> 52 & 0x7FF) as i32 - 1023).max(least);
    let (got, half_ulp) = (Exact::float(got), Exact::power_of_two((exponent - digits).into()));
    measure(&got - &half_ulp) <= *high && measure(&got + &half_ulp) >= *low
}

impl Lane {
    fn values(&self) -> impl Iterator<Item = Scalar> {
        self.elements.iter().map(|&(_, value)| value)
    }

    /// Whether `got`, of dtype `result`, is right. `bound` is the dtype whose bound applies.
    pub fn accepts(&self, op: Reduction, got: Scalar, result: DType, bound: DType) -> bool {
        let name = op.name().trim_start_matches("nan");
        let wrap = |int: i128| {
            let (low, high) = result.integer_range().unwrap();
            Scalar::Int(int.wrapping_sub(low).rem_euclid(high - low + 1) + low)
        };
        let double = !bound.is_inexact() || bound.real() == DType::F64;
        match name {
            "any" => got.to_f64() == f64::from(self.values().any(|value| !is_zero(value))),
            "all" => got.to_f64() == f64::from(!self.values().any(is_zero)),
            "count_nonzero" => {
                got.to_f64() == self.values().filter(|&value| !is_zero(value)).count() as f64
            }
            "max" | "min" | "argmax" | "argmin" => self.accepts_extreme(name, got),
            "sum" if result.is_integer() => got == wrap(self.values().map(integer).sum()),
            "prod" if result.is_integer() => {
                got == wrap(self.values().map(integer).fold(1, i128::wrapping_mul))
            }
            "sum" | "mean" => (0..2).all(|part| self.accepts_sum(name, got, part, result, double)),
            "logsumexp" => self.accepts_log_sum(got.to_f64(), result, double),
            "prod" => self.accepts_product(got, result),
            _ => self.accepts_spread(name, got.to_f64(), result, double),
        }
    }

    fn accepts_extreme(&self, name: &str, got: Scalar) -> bool {
        let (index, least) = (name.starts_with("arg"), name.ends_with("min"));
        let beats = |a: Scalar, b: Scalar| match (a, b) {
            _ if is_nan(a) || is_nan(b) => !is_nan(b),
            (Scalar::Float(a), Scalar::Float(b)) if index => a != b && (a < b) == least,
            (Scalar::Float(a), Scalar::Float(b)) => {
                a.total_cmp(&b).is_ne() && a.total_cmp(&b).is_lt() == least
            }
            _ => a != b && (integer(a) < integer(b)) == least,
        };
        match self
            .elements
            .iter()
            .reduce(|best, next| if beats(next.1, best.1) { next } else { best })
        {
            Some(&(at, _)) if index => got == Scalar::Int(at as i128),
            Some(&(_, value)) => same(got, value),
            None => is_nan(got),
        }
    }

    fn accepts_sum(
        &self,
        name: &str,
        got: Scalar,
        part: usize,
        result: DType,
        double: bool,
    ) -> bool {
        let got = parts(got)[part];
        let special: f64 =
            self.values().map(|value| parts(value)[part]).filter(|x| !x.is_finite()).sum();
        if special != 0.0 {
            return got == special || got.is_nan() && (special.is_nan() || result == DType::F8E4M3);
        } else if name == "mean" && self.elements.is_empty() {
            return got.is_nan() || part == 1 && !self.dtype.is_complex();
        }
        let sum: Exact = self.values().map(|value| exact(value, part)).sum();
        let slack = match self.dtype.is_inexact() {
            true => {
                &self.values().map(|value| exact(value, part).abs()).sum()
                    * &Exact::power_of_two(if double { -47 } else { -21 })
            }
            false => &sum.abs() * &Exact::power_of_two(-51),
        };
        let count = Exact::int(if name == "mean" { self.elements.len() as i128 } else { 1 });
        rounds_from(got, result, &(&sum - &slack), &(&sum + &slack), |x| &x * &count)
    }

    fn accepts_product(&self, got: Scalar, result: DType) -> bool {
        if !self.values().all(is_finite) {
            let sign = |x: f64| if x.is_finite() && x != 0.0 { x.signum() } else { x };
            let special: f64 = self.values().map(|value| sign(value.to_f64())).product();
            return match self.dtype.is_complex() || result == DType::F8E4M3 {
                true => !is_finite(got),
                false => same(Scalar::Float(got.to_f64()), Scalar::Float(special)),
            };
        }
        let product = self.values().fold([Exact::int(1), Exact::int(0)], |[a, b], value| {
            let (c, d) = (exact(value, 0), exact(value, 1));
            [(&(&a * &c) - &(&b * &d)).truncated(), (&(&a * &d) + &(&b * &c)).truncated()]
        });
        let unit = Exact::power_of_two(if self.dtype.is_complex() { -50 } else { -52 });
        let slack = &(&(&product[0].abs() + &product[1].abs()) * &unit)
            * &Exact::int(self.elements.len() as i128);
        (0..2).all(|at| {
            rounds_from(
                parts(got)[at],
                result,
                &(&product[at] - &slack),
                &(&product[at] + &slack),
                |x| x,
            )
        })
    }

    fn accepts_log_sum(&self, got: f64, result: DType, double: bool) -> bool {
        let mut values: Vec<f64> = self.values().map(Scalar::to_f64).collect();
        if values.iter().any(|x| x.is_nan()) {
            return got.is_nan();
        }
        values.sort_by(f64::total_cmp);
        let top = values.pop().unwrap_or(f64::NEG_INFINITY);
        if top.is_infinite() {
            return got == top;
        }
        let rest: Exact = values.iter().map(|x| Exact::float((x - top).exp())).sum();
        let gain = rest.to_f64().ln_1p();
        let (unit, least) = if double { (-40, -1074) } else { (-17, -149) };
        let slack = &(&(&Exact::float(gain.min(1.0)) * &Exact::power_of_two(unit))
            + &(&Exact::int(values.len() as i128) * &Exact::power_of_two(least)))
            + &(&Exact::float(top.abs()) * &Exact::power_of_two(-52));
        let want = &Exact::float(top) + &Exact::float(gain);
        rounds_from(got, result, &(&want - &slack), &(&want + &slack), |x| x)
    }

    fn accepts_spread(&self, name: &str, got: f64, result: DType, double: bool) -> bool {
        let count = self.elements.len() as f64;
        if !self.values().all(is_finite) {
            let infinite = name == "norm" && !self.values().any(is_nan) && result != DType::F8E4M3;
            return if infinite { got == f64::INFINITY } else { got.is_nan() };
        } else if name != "norm" && (count == 0.0 || count <= self.correction) {
            return got.is_nan();
        }
        let square = |x: Exact| &x * &x;
        let mut total: Exact =
            self.values().flat_map(|value| [0, 1].map(|part| square(exact(value, part)))).sum();
        let mut divisor = Exact::int(1);
        if name != "norm" {
            let sum = |part| self.values().map(|value| exact(value, part)).sum();
            total = &(&total * &Exact::float(count)) - &(&square(sum(0)) + &square(sum(1)));
            divisor = Exact::float(count * (count - self.correction));
        }
        if total == Exact::int(0) {
            return got == 0.0;
        }
        // Squaring doubles a relative error.
        let slack = &total
            * &Exact::power_of_two(if double { -40 } else { -18 } + i64::from(name != "var"));
        let measure = |x: Exact| &(if name == "var" { x } else { &x * &x.abs() }) * &divisor;
        rounds_from(got, result, &(&total - &slack), &(&total + &slack), measure)
    }
}
