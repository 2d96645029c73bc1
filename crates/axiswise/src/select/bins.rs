//! Where a histogram's edges lie.

use crate::{Error, Result};

/// A histogram's bins: a number of equal ones, or their edges.
///
/// ```
/// use axiswise::{Bins, View};
/// let x = View::new(&[0.5, 1.0, 2.5, 4.0], &[4])?;
/// assert_eq!(x.histogram(Bins::within(2, 0.0, 2.0))?.counts.to_vec::<i64>()?, [1, 1]);
/// assert_eq!(x.histogram(Bins::Edges(&[0.0, 1.0, 4.0]))?.counts.to_vec::<i64>()?, [1, 3]);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bins<'a> {
    /// Equal bins. A plain number converts to this, with no range.
    Equal {
        /// How many.
        count: usize,
        /// The outer edges; by default, the least and greatest element.
        range: Option<(f64, f64)>,
    },
    /// Two or more edges that never fall.
    Edges(&'a [f64]),
}

impl Bins<'_> {
    /// `count` equal bins from `low` to `high`.
    pub fn within(count: usize, low: f64, high: f64) -> Self {
        Bins::Equal { count, range: Some((low, high)) }
    }
}

impl From<usize> for Bins<'_> {
    fn from(count: usize) -> Self {
        Bins::Equal { count, range: None }
    }
}

pub(super) fn check_edges(edges: &[f64]) -> Result<()> {
    let expected = "two or more numbers that never fall";
    match edges.windows(2).find(|pair| !pair.is_sorted()) {
        Some(pair) => Err(Error::argument("neighbouring edges", format!("{pair:?}"), expected)),
        None if edges.len() < 2 => {
            Err(Error::argument("the edges", format!("{edges:?}"), expected))
        }
        None => Ok(()),
    }
}

#[inline]
pub(super) fn check_range((low, high): (f64, f64)) -> Result<(f64, f64)> {
    if low.is_finite() && high.is_finite() && low <= high {
        return Ok((low, high));
    }
    Err(Error::argument("the range", format!("{low} to {high}"), "finite ends, the lower first"))
}
