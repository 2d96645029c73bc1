//! The axes and options of a reduction.

use crate::{DType, Error, Result, Scalar, TensorRef};
use std::ops::RangeFull;

/// What a reduction runs over. An axis, a list of axes and `..` (all of them) convert into one.
///
/// ```
/// use axiswise::{DType, Over, View};
/// let x = View::new(&[1.0f32, 2.0, 3.0, 5.0], &[2, 2])?;
/// assert_eq!(x.sum(-1)?.to_vec::<f32>()?, [3.0, 8.0]);
/// assert_eq!(x.sum(..)?.item::<f32>()?, 11.0);
/// let sample = x.var(Over::axes([0]).correction(1.0).keepdims(true).dtype(DType::F64))?;
/// assert_eq!((sample.shape(), sample.to_vec::<f64>()?), (&[1, 2][..], vec![2.0, 4.5]));
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Over<'a> {
    pub(crate) axes: Axes,
    pub(crate) keepdims: bool,
    pub(crate) correction: f64,
    pub(crate) dtype: Option<DType>,
    pub(crate) mask: Option<&'a TensorRef>,
    pub(crate) initial: Option<Scalar>,
}

/// Axes of a tensor whose rank is not yet known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Axes {
    All,
    /// Bit `n` stands for axis `n` in `front`, and for axis `-1 - n` in `back`.
    Some {
        front: u64,
        back: u64,
    },
    /// An axis that is repeated, or out of range at any rank.
    Faulty(isize),
}

impl Axes {
    #[inline]
    fn with(self, axis: isize) -> Axes {
        let Axes::Some { mut front, mut back } = self else { return self };
        let (set, place) = if axis < 0 { (&mut back, !axis) } else { (&mut front, axis) };
        if place >= 64 || *set >> place & 1 == 1 {
            return Axes::Faulty(axis);
        }
        *set |= 1 << place;
        Axes::Some { front, back }
    }

    /// The axes as a set, with bit `n` for axis `n`.
    #[inline]
    pub fn resolve(self, op: &'static str, rank: usize) -> Result<u64> {
        self.within(rank).ok_or_else(|| self.fault(op, rank))
    }

    /// That set, if the axes are valid at this rank.
    #[inline(always)]
    pub fn within(self, rank: usize) -> Option<u64> {
        let all = !u64::MAX.unbounded_shl(rank as u32);
        match self {
            Axes::All => Some(all),
            Axes::Some { front, back: 0 } => (front & !all == 0).then_some(front),
            Axes::Some { front, back } => {
                let mirrored = back.reverse_bits().unbounded_shr(64 - rank as u32);
                ((front | back) & !all == 0 && front & mirrored == 0).then_some(front | mirrored)
            }
            Axes::Faulty(_) => None,
        }
    }

    #[cold]
    fn fault(self, op: &'static str, rank: usize) -> Error {
        let axes: Vec<isize> = match self {
            Axes::Some { front, back } => {
                let named =
                    |&axis: &isize| (if axis < 0 { back >> !axis } else { front >> axis }) & 1 == 1;
                (-64..64).filter(named).collect()
            }
            Axes::Faulty(axis) => vec![axis, axis],
            Axes::All => Vec::new(),
        };
        crate::tensor::resolve_axes(op, &axes, rank).expect_err("the axes are faulty")
    }
}

impl Over<'_> {
    /// Every axis.
    #[inline]
    pub const fn all() -> Self {
        Over {
            axes: Axes::All,
            keepdims: false,
            correction: 0.0,
            dtype: None,
            mask: None,
            initial: None,
        }
    }

    /// One axis. A negative one counts from the end.
    #[inline]
    pub fn axis(axis: isize) -> Self {
        Over::axes([axis])
    }

    /// These axes, in any order. With none, nothing is reduced.
    #[inline]
    pub fn axes(axes: impl AsRef<[isize]>) -> Self {
        let none = Axes::Some { front: 0, back: 0 };
        Over { axes: axes.as_ref().iter().copied().fold(none, Axes::with), ..Over::all() }
    }

    /// Whether the result keeps the reduced axes, at extent 1.
    #[inline]
    pub fn keepdims(self, keepdims: bool) -> Self {
        Over { keepdims, ..self }
    }

    /// What `var` and `std` take off the count that they divide by. The default is 0.
    #[inline]
    pub fn correction(self, correction: f64) -> Self {
        Over { correction, ..self }
    }

    /// The result's dtype. The error bound is that of the wider of input and result.
    #[inline]
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Over { dtype: dtype.into(), ..self }
    }

    /// One more element for each sum, product, maximum or minimum.
    #[inline]
    pub fn initial(self, initial: impl Into<Scalar>) -> Self {
        Over { initial: Some(initial.into()), ..self }
    }

    /// Leaves out the elements where `mask`, a `bool` tensor that broadcasts to the input, is false.
    ///
    /// ```
    /// use axiswise::{Over, View};
    /// let (x, mask) = (View::new(&[1.0f32, f32::NAN, 4.0], &[3])?, View::new(&[true, false, true], &[3])?);
    /// assert_eq!(x.mean(Over::all().mask(&mask))?.item::<f32>()?, 2.5);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn mask(self, mask: &TensorRef) -> Over<'_> {
        let Over { axes, keepdims, correction, dtype, initial, .. } = self;
        Over { axes, keepdims, correction, dtype, mask: Some(mask), initial }
    }
}

impl From<RangeFull> for Over<'_> {
    #[inline]
    fn from(_: RangeFull) -> Self {
        Over::all()
    }
}

impl From<isize> for Over<'_> {
    #[inline]
    fn from(axis: isize) -> Self {
        Over::axis(axis)
    }
}

impl<const N: usize> From<[isize; N]> for Over<'_> {
    #[inline]
    fn from(axes: [isize; N]) -> Self {
        Over::axes(axes)
    }
}

impl From<&[isize]> for Over<'_> {
    #[inline]
    fn from(axes: &[isize]) -> Self {
        Over::axes(axes)
    }
}
