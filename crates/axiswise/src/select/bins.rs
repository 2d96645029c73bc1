//! Where a histogram's edges lie.

use crate::{DType, Error, Result};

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

/// Fills `edges` as NumPy's `linspace` does. Each step rounds to `arithmetic`, and each edge to
/// `stored`; both are `f32` or `f64`.
#[inline(always)]
pub(super) fn space_evenly(
    edges: &mut [f64],
    (low, high): (f64, f64),
    arithmetic: DType,
    stored: DType,
) {
    let to = |dtype, value: f64| if dtype == DType::F32 { f64::from(value as f32) } else { value };
    let round = |value| to(arithmetic, value);
    let (low, high) = if low == high { (round(low - 0.5), round(high + 0.5)) } else { (low, high) };
    // Halving keeps a span of nearly all floats from overflowing.
    let unit = if round(high - low).is_finite() { 1.0 } else { 2.0 };
    let (start, bins) = (low / unit, edges.len() - 1);
    let step = round(round(high / unit - start) / bins as f64);
    // Counting in 32 bits lets the loop compile to vectors; the caller allows no more bins.
    for (edge, i) in edges.iter_mut().zip(0..i32::MAX) {
        let at = round(round(f64::from(i) * step) + start) * unit;
        *edge = to(stored, if at < high { at } else { high });
    }
    edges[bins] = to(stored, high);
}
