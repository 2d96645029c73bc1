//! The axis and options of a normalisation.

use crate::{TensorBase, TensorRef};

/// What a [`Normalization`](crate::Normalization) runs along. An axis converts into one.
///
/// ```
/// use axiswise::{Row, View};
/// let x = View::new(&[1.0f32, 3.0, 5.0, 5.0], &[2, 2])?;
/// let (weight, bias) = (View::new(&[2.0f32, 2.0], &[2])?, View::new(&[0.5f32, 0.25], &[2])?);
/// let y = x.layer_norm(Row::axis(-1).weight(&weight).bias(&bias).eps(0.0))?;
/// assert_eq!(y.to_vec::<f32>()?, [-1.5, 2.25, 0.5, 0.25]);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Row<'a> {
    pub(crate) axis: isize,
    pub(crate) weight: Option<&'a TensorRef>,
    pub(crate) bias: Option<&'a TensorRef>,
    pub(crate) eps: f64,
}

impl<'a> Row<'a> {
    /// What [`eps`](Self::eps) is unless it is given.
    pub const DEFAULT_EPS: f64 = 1e-5;

    /// One axis. A negative one counts from the end.
    #[inline]
    pub const fn axis(axis: isize) -> Self {
        Row { axis, weight: None, bias: None, eps: Row::DEFAULT_EPS }
    }

    /// A factor for each place along the axis, as a real tensor with one axis.
    #[inline]
    pub fn weight(self, weight: impl OptionalTensor<'a>) -> Self {
        Row { weight: weight.tensor(), ..self }
    }

    /// What `layer_norm` adds at each place along the axis, as a real tensor with one axis.
    #[inline]
    pub fn bias(self, bias: impl OptionalTensor<'a>) -> Self {
        Row { bias: bias.tensor(), ..self }
    }

    /// What `layer_norm` and `rms_norm` add under the root, from 0 to 10³⁰.
    #[inline]
    pub fn eps(self, eps: f64) -> Self {
        Row { eps, ..self }
    }
}

impl From<isize> for Row<'_> {
    #[inline]
    fn from(axis: isize) -> Self {
        Row::axis(axis)
    }
}

/// A borrowed tensor or view, or an `Option<&TensorRef>`.
pub trait OptionalTensor<'a> {
    /// The tensor, if there is one.
    fn tensor(self) -> Option<&'a TensorRef>;
}

impl<'a> OptionalTensor<'a> for Option<&'a TensorRef> {
    #[inline]
    fn tensor(self) -> Self {
        self
    }
}

impl<'a> OptionalTensor<'a> for &'a TensorRef {
    #[inline]
    fn tensor(self) -> Option<&'a TensorRef> {
        Some(self)
    }
}

impl<'a, Storage> OptionalTensor<'a> for &'a TensorBase<Storage> {
    #[inline]
    fn tensor(self) -> Option<&'a TensorRef> {
        Some(self)
    }
}
