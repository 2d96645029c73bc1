//! Owned tensors and borrowed views.

mod construct;
mod layout;
mod placed;
mod read;
mod rearrange;

use crate::{DType, runtime::Buffer};
pub(crate) use layout::{Dims, Layout, resolve_axes, resolve_axis};
pub use layout::{MAX_RANK, Order};
use std::{fmt, marker::PhantomData, ops::Deref};

/// What every tensor and view dereferences to: elements of a dtype, at strided addresses.
/// Functions that only read take `&TensorRef`.
///
/// ```
/// use axiswise::{DType, Tensor, TensorRef};
/// fn bytes(x: &TensorRef) -> usize {
///     x.len() * x.dtype().size()
/// }
/// let x = Tensor::from_vec(vec![0i16; 6], &[2, 3])?;
/// assert_eq!((bytes(&x), x.dtype(), x.shape()), (12, DType::I16, &[2, 3][..]));
/// # Ok::<(), axiswise::Error>(())
/// ```
pub struct TensorRef {
    /// The element at index 0 of every axis. Every element is readable while `self` lives.
    pub(crate) data: *mut u8,
    pub(crate) layout: Layout,
    pub(crate) dtype: DType,
    pub(crate) swapped: bool,
}

// SAFETY: it acts as a shared slice of plain data; writes need an `Output` borrowed mutably.
#[allow(unsafe_code)]
unsafe impl Send for TensorRef {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Sync for TensorRef {}

/// A [`TensorRef`] with whatever keeps its elements alive: see [`Tensor`], [`View`] and [`ViewMut`].
#[repr(C)]
pub struct TensorBase<Storage> {
    pub(crate) raw: TensorRef,
    pub(crate) storage: Storage,
}

/// A tensor that owns its elements. Dropping it returns them to its context's buffer pool.
pub type Tensor = TensorBase<Buffer>;

/// A tensor that borrows its elements, at any strides.
pub type View<'a> = TensorBase<PhantomData<&'a [u8]>>;

/// A tensor that borrows its elements to write them. No two of them overlap.
pub type ViewMut<'a> = TensorBase<PhantomData<&'a mut [u8]>>;

mod sealed {
    pub trait Writable {}
    impl Writable for super::Tensor {}
    impl Writable for super::ViewMut<'_> {}
}

/// What an operation can write into: a [`Tensor`] or a [`ViewMut`].
pub trait Output: sealed::Writable + Deref<Target = TensorRef> {}

impl Output for Tensor {}
impl Output for ViewMut<'_> {}

impl<Storage> Deref for TensorBase<Storage> {
    type Target = TensorRef;

    #[inline]
    fn deref(&self) -> &TensorRef {
        &self.raw
    }
}

impl TensorRef {
    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extent of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The distance in bytes between neighbours along each axis.
    #[inline]
    pub fn byte_strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.layout.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    /// Whether the elements fill their memory without gaps, in `order`.
    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.layout.is_contiguous(order, self.dtype.size())
    }

    /// Whether the elements are stored in the byte order opposite to the machine's.
    #[inline]
    pub fn is_byte_swapped(&self) -> bool {
        self.swapped
    }

    /// The address of the element at index 0 of every axis.
    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.data
    }

    /// Borrows the elements, so that they can be rearranged without consuming the tensor.
    #[inline]
    pub fn view(&self) -> View<'_> {
        TensorBase { raw: self.alias(), storage: PhantomData }
    }

    /// The addresses from the lowest element's first byte to past the highest one's last.
    #[inline]
    pub(crate) fn address_range(&self) -> std::ops::Range<usize> {
        // The view was checked, so only the sums of an empty one can wrap.
        let (mut low, mut bytes, mut is_empty) = (self.data.addr(), self.dtype.size(), false);
        for (extent, stride) in self.layout.axes() {
            let span = stride.wrapping_mul(extent as isize - 1);
            low = low.wrapping_add_signed(span.min(0));
            bytes = bytes.wrapping_add(span.unsigned_abs());
            is_empty |= extent == 0;
        }
        if is_empty { self.data.addr()..self.data.addr() } else { low..low.wrapping_add(bytes) }
    }

    /// Whether the two may share memory. Only views from raw parts can, if one is an output.
    pub(crate) fn may_overlap(&self, other: &TensorRef) -> bool {
        let (ours, theirs) = (self.address_range(), other.address_range());
        ours.start.max(theirs.start) < ours.end.min(theirs.end)
    }

    #[inline]
    fn alias(&self) -> TensorRef {
        TensorRef { layout: self.layout.clone(), ..*self }
    }
}

impl<Storage> TensorBase<Storage>
where
    Self: Output,
{
    /// Borrows the elements to write them, so that a part can be an operation's output.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        TensorBase { raw: self.raw.alias(), storage: PhantomData }
    }

    /// The address of the element at index 0 of every axis.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.raw.data
    }
}

impl Clone for View<'_> {
    #[inline]
    fn clone(&self) -> Self {
        TensorBase { raw: self.raw.alias(), storage: PhantomData }
    }
}

impl fmt::Debug for TensorRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        write!(f, "{}{:?} ", self.dtype, self.shape())?;
        let mut list = f.debug_list();
        for value in self.scalars().take(SHOWN) {
            list.entry(&format_args!("{value}"));
        }
        if self.len() > SHOWN { list.finish_non_exhaustive() } else { list.finish() }
    }
}

impl<Storage> fmt::Debug for TensorBase<Storage> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}
