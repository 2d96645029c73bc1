//! How far two tensors are apart, from one pass over both.

use axiswise::{Context, DType, Expr, Result, TensorRef};

#[derive(Clone, Copy, clap::Args)]
pub struct Tolerance {
    /// Elements agree if |a - b| <= atol + rtol * |b|. The exit status is 1 unless all do
    #[arg(long, default_value_t = 0.0, value_parser = not_negative)]
    atol: f64,
    /// See --atol
    #[arg(long, default_value_t = 0.0, value_parser = not_negative)]
    rtol: f64,
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("give a finite number that is not negative")
}

/// The counts are of all elements, and the rest is of those that are finite on both sides.
#[derive(Default, serde::Serialize)]
pub struct Errors {
    pub unequal: i64,
    pub beyond: i64,
    pub max_abs: Option<f64>,
    pub max_rel: Option<f64>,
    pub rms: Option<f64>,
    pub cosine: Option<f64>,
}

impl Errors {
    pub fn between(a: &TensorRef, b: &TensorRef, tolerance: Tolerance) -> Result<Errors> {
        if a.is_empty() {
            return Ok(Errors::default());
        }
        let results = Context::global()?.evaluate(measures(a, b, tolerance))?;
        let [unequal, beyond, finite, max_abs, max_rel, distance, dot, norm_a, norm_b] =
            results.map(|result| result.scalars().next().map_or(f64::NAN, |value| value.to_f64()));
        let cosine = match norm_a * norm_b {
            norms if (1e-250..1e250).contains(&norms) => dot / norms,
            // The products have overflowed or underflowed, which norms never do.
            _ => {
                (norm_a / norm_b + norm_b / norm_a - distance / norm_a * (distance / norm_b)) / 2.0
            }
        };
        let has_angle = norm_a > 0.0 && norm_b > 0.0 && !cosine.is_nan();
        let measured = |value: f64| (finite > 0.0).then_some(value);
        Ok(Errors {
            unequal: unequal as i64,
            beyond: beyond as i64,
            max_abs: measured(max_abs),
            max_rel: measured(max_rel),
            rms: measured(distance / finite.sqrt()),
            cosine: has_angle.then(|| if distance == 0.0 { 1.0 } else { cosine.clamp(-1.0, 1.0) }),
        })
    }
}

fn measures<'a>(
    a: &'a TensorRef,
    b: &'a TensorRef,
    Tolerance { atol, rtol }: Tolerance,
) -> [Expr<'a>; 9] {
    let common = a.dtype().promote(b.dtype());
    let (wide, a, b) = (common.promote(DType::F64), a.lazy(), b.lazy());
    let finite = a.isfinite() & b.isfinite();
    let [x, y] = [&a, &b].map(|side| finite.where_(side.astype(wide), 0));
    let gap = match common.is_integer() {
        // Exact, where `f64` would lose the last digits of both sides.
        true => (a.maximum(&b).astype(DType::U64) - a.minimum(&b).astype(DType::U64)).astype(wide),
        false => (&x - &y).abs(),
    };
    let (size, unequal) = (y.abs(), a.not_equal(&b) & !(a.isnan() & b.isnan()));
    let is_close = gap.greater(0) & gap.less_equal(rtol * &size + atol);
    let products = if wide.is_complex() { (&x * y.conj()).real() } else { &x * &y };
    [
        unequal.count_nonzero(..),
        (&unequal & !is_close).count_nonzero(..),
        finite.count_nonzero(..),
        gap.max(..),
        size.greater(0).where_(&gap / &size, 0).max(..),
        gap.norm(..),
        products.sum(..),
        x.norm(..),
        y.norm(..),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_of_dtypes_takes_one_pass() -> Result<()> {
        for (a, b) in DType::ALL.into_iter().flat_map(|a| DType::ALL.map(|b| (a, b))) {
            let (a, b) =
                (axiswise::Tensor::zeros(a, &[2, 3])?, axiswise::Tensor::zeros(b, &[2, 3])?);
            let outputs = measures(&a, &b, Tolerance { atol: 0.1, rtol: 0.1 });
            assert_eq!(axiswise::Program::new([], outputs)?.passes(), 1);
        }
        Ok(())
    }
}
