//! Which quantiles are wanted, and the ranks that they fall between.

use crate::{Error, Result};
use smallvec::SmallVec;
use std::str::FromStr;

/// What to give where a quantile falls between two elements. The names and rules are NumPy's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum QuantileMethod {
    /// The value that far between them.
    #[default]
    Linear,
    /// The lower one.
    Lower,
    /// The higher one.
    Higher,
    /// The nearer one; if halfway, the one of even rank.
    Nearest,
    /// Their mean.
    Midpoint,
}

impl QuantileMethod {
    /// Every method.
    pub const ALL: [Self; 5] =
        [Self::Linear, Self::Lower, Self::Higher, Self::Nearest, Self::Midpoint];

    /// The lower-case name, which `parse` takes.
    pub const fn name(self) -> &'static str {
        ["linear", "lower", "higher", "nearest", "midpoint"][self as usize]
    }

    pub(super) fn interpolates(self) -> bool {
        matches!(self, Self::Linear | Self::Midpoint)
    }
}

impl FromStr for QuantileMethod {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|method| method.name() == name);
        let names = || format!("one of {}", Self::ALL.map(Self::name).join(", "));
        found.ok_or_else(|| Error::argument("the method", name, names()))
    }
}

/// One quantile from 0 to 1, or a list of them, which gives the result a new first axis.
///
/// ```
/// use axiswise::{QuantileMethod, Quantiles, View};
/// let x = View::new(&[40, 10, 30, 20], &[4])?;
/// let q = Quantiles::from([0.5, 1.0]).method(QuantileMethod::Lower);
/// assert_eq!(x.quantile(q, ..)?.to_vec::<i32>()?, [20, 40]);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Quantiles {
    pub(crate) fractions: SmallVec<[f64; 4]>,
    pub(crate) listed: bool,
    pub(crate) method: QuantileMethod,
}

impl From<f64> for Quantiles {
    #[inline]
    fn from(q: f64) -> Self {
        Quantiles {
            fractions: SmallVec::from_buf_and_len([q; 4], 1),
            listed: false,
            method: QuantileMethod::Linear,
        }
    }
}

impl From<&[f64]> for Quantiles {
    fn from(q: &[f64]) -> Self {
        Quantiles {
            fractions: SmallVec::from_slice(q),
            listed: true,
            method: QuantileMethod::Linear,
        }
    }
}

impl<const N: usize> From<[f64; N]> for Quantiles {
    fn from(q: [f64; N]) -> Self {
        q[..].into()
    }
}

/// A quantile as a fraction of the way from one rank to another.
#[derive(Clone, Copy)]
pub(super) struct Between {
    pub ranks: [usize; 2],
    pub fraction: f64,
}

impl Quantiles {
    /// Chooses the method; the default is linear.
    pub fn method(self, method: QuantileMethod) -> Self {
        Quantiles { method, ..self }
    }

    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        match self.fractions.iter().find(|q| !(0.0..=1.0).contains(*q)) {
            Some(q) => Err(Error::argument("a quantile", q, "a number from 0 to 1")),
            None => Ok(()),
        }
    }

    /// Where quantile `q` falls among `count` elements, each of which stands for `repeats`.
    #[inline]
    pub(super) fn locate(&self, q: f64, count: usize, repeats: usize) -> Between {
        let last = count * repeats - 1;
        let position = last as f64 * q;
        let floor = (position as i64 as usize).min(last);
        let excess = if floor == last { 0.0 } else { position - floor as i64 as f64 };
        let ceiling = floor + usize::from(excess > 0.0);
        let (ranks, fraction) = match self.method {
            QuantileMethod::Linear => ([floor, ceiling], excess),
            QuantileMethod::Midpoint => ([floor, ceiling], 0.5),
            QuantileMethod::Higher => ([ceiling; 2], 0.0),
            QuantileMethod::Nearest if excess > 0.5 || (excess == 0.5 && floor % 2 == 1) => {
                ([ceiling; 2], 0.0)
            }
            QuantileMethod::Lower | QuantileMethod::Nearest => ([floor; 2], 0.0),
        };
        Between {
            ranks: if repeats == 1 { ranks } else { ranks.map(|rank| rank / repeats) },
            fraction,
        }
    }
}
