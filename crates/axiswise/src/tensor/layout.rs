//! Shapes and strides, and the checks that let the rest of the crate trust them.

use crate::{DType, Error, Result};
use smallvec::SmallVec;
use std::{array::from_fn, ops::Range};

/// The most axes that a tensor can have.
pub const MAX_RANK: usize = 64;

/// The most axes that need no allocation.
pub(super) const INLINE_RANK: usize = 5;

/// One value per axis.
pub(crate) type Dims<T> = SmallVec<[T; INLINE_RANK]>;

/// Which end of the shape varies fastest in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The last axis is contiguous, as in C.
    RowMajor,
    /// The first axis is contiguous, as in Fortran.
    ColumnMajor,
}

impl Order {
    /// The byte strides of a tensor without gaps. They saturate if the shape is too large for one.
    ///
    /// ```
    /// use axiswise::{DType, Order};
    /// assert_eq!(Order::ColumnMajor.byte_strides(&[2, 3], DType::F32), [4, 8]);
    /// ```
    pub fn byte_strides(self, shape: &[usize], dtype: DType) -> Vec<isize> {
        dense_strides(shape, dtype.size(), self.fastest_first(shape.len())).0.into_vec()
    }

    /// One of those strides, where `extent` gives each of `rank` extents.
    #[inline(always)]
    pub fn byte_stride(
        self,
        axis: usize,
        rank: usize,
        extent: impl Fn(usize) -> usize,
        dtype: DType,
    ) -> isize {
        let faster = if self == Order::RowMajor { axis + 1..rank } else { 0..axis };
        faster.map(extent).fold(dtype.size() as isize, stretched)
    }

    #[inline]
    pub(crate) fn fastest_first(self, rank: usize) -> impl Iterator<Item = usize> {
        (0..rank).map(move |axis| if self == Order::RowMajor { rank - 1 - axis } else { axis })
    }
}

/// A shape of at most [`MAX_RANK`] axes whose non-zero extents multiply within `isize`.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    pub shape: Dims<usize>,
    /// In bytes.
    pub strides: Dims<isize>,
}

impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Layout { shape: dims(&self.shape), strides: dims(&self.strides) }
    }
}

/// As `Dims::from_slice`, without its call of `memcpy`.
#[inline(always)]
fn dims<T: Copy + Default>(values: &[T]) -> Dims<T> {
    if values.len() > INLINE_RANK {
        return Dims::from_slice(values);
    }
    let inline = from_fn(|axis| values.get(axis).copied().unwrap_or_default());
    Dims::from_buf_and_len(inline, values.len())
}

/// The strides, and the bytes that they would span if no extent were zero.
#[inline]
fn dense_strides(
    shape: &[usize],
    size: usize,
    fastest_first: impl IntoIterator<Item = usize>,
) -> (Dims<isize>, isize) {
    let mut strides = match shape.len() {
        rank @ ..=INLINE_RANK => Dims::from_buf_and_len([0; _], rank),
        rank => Dims::from_elem(0, rank),
    };
    let mut span = size as isize;
    for axis in fastest_first {
        strides[axis] = span;
        span = stretched(span, shape[axis]);
    }
    (strides, span)
}

/// The stride of the axis that is next slower than one of this stride and extent.
#[inline(always)]
fn stretched(stride: isize, extent: usize) -> isize {
    stride.saturating_mul(extent.clamp(1, isize::MAX as usize) as isize)
}

impl Layout {
    /// Checks the shape, and that no two elements are further apart than an address can count.
    #[inline]
    pub fn new(shape: &[usize], strides: &[isize], size: usize) -> Result<Layout> {
        if shape.len() == strides.len()
            && shape.len() <= MAX_RANK
            && Layout::is_modest(shape, strides)
        {
            return Ok(Layout { shape: dims(shape), strides: dims(strides) });
        }
        Layout::checked(shape, strides, size)
    }

    /// Whether the length and strides are so small that no sum over the axes can overflow.
    #[inline(always)]
    pub fn is_modest(shape: &[usize], strides: &[isize]) -> bool {
        let len = shape.iter().fold(1usize, |len, &extent| len.saturating_mul(extent.max(1)));
        let widest = strides.iter().fold(len, |all, stride| all | stride.unsigned_abs());
        widest < 1 << (usize::BITS / 2 - 5)
    }

    fn checked(shape: &[usize], strides: &[isize], size: usize) -> Result<Layout> {
        let mut layout = Layout { shape: dims(shape), strides: dims(strides) };
        if strides.len() != shape.len() {
            return Err(layout.invalid("needs one stride for each axis"));
        }
        Layout::check_shape(shape, 1)?;
        // Strides that are never followed may hold anything, which later arithmetic must not meet.
        let empty = shape.contains(&0);
        for (stride, &extent) in layout.strides.iter_mut().zip(shape) {
            if (empty || extent == 1)
                && stride
                    .checked_mul(2 * MAX_RANK as isize)
                    .and_then(|wide| wide.checked_mul(extent as isize))
                    .is_none()
            {
                *stride = 0;
            }
        }
        match layout.reach(size) {
            Some(_) => Ok(layout),
            None => {
                Err(layout.invalid("spans more bytes than an address can count; check the strides"))
            }
        }
    }

    /// Checks the rank, and that `size` bytes for each element can be counted.
    #[inline]
    pub fn check_shape(shape: &[usize], size: usize) -> Result<()> {
        if shape.len() > MAX_RANK {
            return Err(Error::RankTooHigh { rank: shape.len() });
        }
        let bytes = shape.iter().fold(size, |bytes, &extent| bytes.saturating_mul(extent.max(1)));
        if bytes > isize::MAX as usize {
            return Err(Error::TooLarge { shape: shape.to_vec() });
        }
        Ok(())
    }

    /// A layout without gaps. `fastest_first` lists every axis once.
    #[inline]
    pub fn dense(
        shape: &[usize],
        size: usize,
        fastest_first: impl IntoIterator<Item = usize>,
    ) -> Result<Layout> {
        Layout::check_shape(shape, size)?;
        Ok(Layout { shape: dims(shape), strides: dense_strides(shape, size, fastest_first).0 })
    }

    /// A row- or column-major layout.
    #[inline]
    pub fn ordered(shape: &[usize], size: usize, order: Order) -> Result<Layout> {
        Layout::dense(shape, size, order.fastest_first(shape.len()))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self.shape[..] {
            [len] => len,
            [rows, columns] => rows * columns,
            ref shape => shape.iter().product(),
        }
    }

    /// Each axis's extent and stride.
    #[inline]
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    #[inline]
    pub fn is_contiguous(&self, order: Order, size: usize) -> bool {
        let follow = |expected: isize, (extent, stride): (usize, isize)| {
            (extent == 1 || stride == expected).then(|| expected.wrapping_mul(extent as isize))
        };
        let dense = match order {
            Order::RowMajor => self.axes().rev().try_fold(size as isize, follow),
            Order::ColumnMajor => self.axes().try_fold(size as isize, follow),
        };
        dense.is_some() || self.shape.contains(&0)
    }

    /// The byte offsets that the elements cover, or `None` if they overflow.
    pub fn reach(&self, size: usize) -> Option<Range<isize>> {
        if self.shape.contains(&0) {
            return Some(0..0);
        }
        let mut reach = 0..size as isize;
        for (extent, stride) in self.axes() {
            let span = stride.checked_mul(extent as isize - 1)?;
            let side = if span < 0 { &mut reach.start } else { &mut reach.end };
            *side = side.checked_add(span)?;
        }
        reach.end.checked_sub(reach.start).map(|_| reach)
    }

    /// Refuses strides that may let elements overlap.
    #[inline]
    pub fn check_output(&self, size: usize) -> Result<()> {
        if self.is_contiguous(Order::RowMajor, size) || self.is_nested(size) {
            return Ok(());
        }
        Err(self
            .invalid("may overlap itself, so it cannot be an output; write to a contiguous one"))
    }

    /// Whether each axis steps over all the faster ones, which proves that no elements overlap.
    pub fn is_nested(&self, size: usize) -> bool {
        let mut axes: Dims<_> = self.axes().filter(|&(extent, _)| extent != 1).collect();
        axes.sort_unstable_by_key(|(_, stride)| stride.unsigned_abs());
        let widen = |span: usize, &(extent, stride): &(usize, isize)| {
            (stride.unsigned_abs() >= span).then(|| span + stride.unsigned_abs() * (extent - 1))
        };
        self.shape.contains(&0) || axes.iter().try_fold(size, widen).is_some()
    }

    #[cold]
    pub fn invalid(&self, problem: impl Into<String>) -> Error {
        let (shape, strides) = (self.shape.to_vec(), self.strides.to_vec());
        Error::InvalidView { shape, strides, problem: problem.into() }
    }
}

/// An axis counted from the front. Negative ones count from the back.
#[inline]
pub(crate) fn resolve_axis(op: &'static str, axis: isize, rank: usize) -> Result<usize> {
    let resolved = if axis < 0 { axis + rank as isize } else { axis } as usize;
    if resolved < rank { Ok(resolved) } else { Err(Error::AxisOutOfRange { op, axis, rank }) }
}

/// A set of distinct axes, with bit `n` for axis `n`.
#[inline]
pub(crate) fn resolve_axes(op: &'static str, axes: &[isize], rank: usize) -> Result<u64> {
    let mut set = 0;
    for &axis in axes {
        let axis = resolve_axis(op, axis, rank)?;
        if set & (1 << axis) != 0 {
            return Err(Error::RepeatedAxis { op, axis });
        }
        set |= 1 << axis;
    }
    Ok(set)
}
