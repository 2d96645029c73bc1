//! The axis and options of a scan.

use crate::DType;

/// What a scan runs along. An axis converts into one.
///
/// ```
/// use axiswise::{Along, View};
/// let x = View::new(&[1, 2, 3], &[3])?;
/// assert_eq!(x.cumsum(0)?.to_vec::<i64>()?, [1, 3, 6]);
/// assert_eq!(x.cumsum(Along::axis(0).exclusive(true))?.to_vec::<i64>()?, [0, 1, 3]);
/// assert_eq!(x.cumsum(Along::axis(0).reverse(true))?.to_vec::<i64>()?, [6, 5, 3]);
/// assert_eq!(x.cumprod(Along::axis(0).include_initial(true))?.to_vec::<i64>()?, [1, 1, 2, 6]);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Along {
    pub(crate) axis: isize,
    pub(crate) exclusive: bool,
    pub(crate) reverse: bool,
    pub(crate) include_initial: bool,
    pub(crate) dtype: Option<DType>,
}

impl Along {
    /// One axis. A negative one counts from the end.
    #[inline]
    pub const fn axis(axis: isize) -> Self {
        Along { axis, exclusive: false, reverse: false, include_initial: false, dtype: None }
    }

    /// Whether each result leaves out its own element, so that the first is the identity.
    #[inline]
    pub fn exclusive(self, exclusive: bool) -> Self {
        Along { exclusive, ..self }
    }

    /// Whether the scan runs from the last element to the first.
    #[inline]
    pub fn reverse(self, reverse: bool) -> Self {
        Along { reverse, ..self }
    }

    /// Whether the result is one longer, and starts with the identity.
    #[inline]
    pub fn include_initial(self, include_initial: bool) -> Self {
        Along { include_initial, ..self }
    }

    /// The result's dtype. The error bound is that of the wider of input and result.
    #[inline]
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Along { dtype: dtype.into(), ..self }
    }
}

impl From<isize> for Along {
    #[inline]
    fn from(axis: isize) -> Self {
        Along::axis(axis)
    }
}
