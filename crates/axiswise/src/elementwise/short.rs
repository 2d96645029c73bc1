//! Calls so short that planning would cost more than the arithmetic.
//!
//! Up to rank 4, every loop over axes unrolls, and nothing is allocated. An operand that does not
//! lie as the result does is packed whole, so the kernel sees a single run.
#![allow(unsafe_code)]

use crate::{DType, Isa, Order, TensorRef, plan::Stage};
use std::array::from_fn;

/// Evaluates `$body`, an `Option`, with `$constant` as the rank, unless that is too high.
macro_rules! with_rank {
    ($rank:expr, $constant:ident => $body:expr) => {
        with_rank!($rank, $constant => $body; 0 1 2 3 4)
    };
    ($rank:expr, $constant:ident => $body:expr; $($value:literal)*) => {
        match $rank {
            $($value => { const $constant: usize = $value; $body })*
            _ => None,
        }
    };
}
pub(crate) use with_rank;

/// Longer calls are left to tiles, so sizes in bytes cannot overflow.
const LONGEST: usize = 1 << 23;

/// So few elements are packed sooner than tiles are planned, however they lie.
const ALWAYS_PACKED: usize = 512;

/// A row- or column-major result of rank `R`, with at least one element.
#[derive(Clone, Copy)]
pub(crate) struct Short<const R: usize> {
    shape: [usize; R],
    /// The strides in elements.
    steps: [isize; R],
    pub order: Order,
    pub len: usize,
}

/// The extents and strides of `x` once it has rank `R`. An axis of extent 1 has stride 0.
#[inline(always)]
fn axes<const R: usize>(x: &TensorRef) -> [(usize, isize); R] {
    let (shape, strides) = (x.shape(), x.byte_strides());
    from_fn(|axis| {
        let own = (axis + shape.len()).wrapping_sub(R);
        match (shape.get(own), strides.get(own)) {
            (Some(&extent), Some(&stride)) if extent != 1 => (extent, stride),
            _ => (1, 0),
        }
    })
}

impl<const R: usize> Short<R> {
    /// What `tensors`, of at most rank `R`, broadcast to, in `order` or else in their own.
    #[inline(always)]
    pub fn of<'a>(
        tensors: impl Iterator<Item = &'a TensorRef>,
        mut order: Option<Order>,
    ) -> Option<Self> {
        let (mut shape, mut any_rises) = ([1; R], false);
        // The order of the first tensor, and the number of elements over which it moves.
        let mut lead = None;
        for tensor in tensors {
            let (mut rises, mut falls, mut last, mut moves) = (false, false, 0, 1);
            for (common, (extent, stride)) in shape.iter_mut().zip(axes::<R>(tensor)) {
                if *common == 1 {
                    *common = extent;
                } else if extent != 1 && extent != *common {
                    return None;
                }
                if stride != 0 {
                    rises |= last != 0 && stride.unsigned_abs() > last;
                    falls |= stride.unsigned_abs() < last;
                    (last, moves) = (stride.unsigned_abs(), moves * extent);
                }
            }
            any_rises |= rises;
            lead = lead.or(Some((rises, falls, moves)));
        }
        let len = shape.iter().try_fold(1usize, |len, &extent| len.checked_mul(extent))?;
        if order.is_none() && any_rises {
            order = Some(match lead? {
                (false, _, moves) if moves == len => Order::RowMajor,
                (_, false, moves) if moves == len => Order::ColumnMajor,
                _ => return None,
            });
        }
        let order = order.unwrap_or(Order::RowMajor);
        let faster = |axis: usize| match order {
            Order::RowMajor => shape[axis + 1..].iter().product::<usize>(),
            Order::ColumnMajor => shape[..axis].iter().product(),
        };
        (1..=LONGEST).contains(&len).then(|| Short {
            shape,
            steps: from_fn(|axis| faster(axis) as isize),
            order,
            len,
        })
    }

    /// Whether `x` is a run of native `dtype` elements in the result's order.
    #[inline(always)]
    pub fn is_run(&self, x: &TensorRef, dtype: DType) -> bool {
        let (axes, size) = (axes::<R>(x), dtype.size() as isize);
        let follows =
            |axis: usize| self.shape[axis] == 1 || axes[axis].1 == self.steps[axis] * size;
        x.dtype == dtype && !x.swapped && (0..R).all(follows)
    }

    /// Whether [`pack`](Self::pack) would take `x` in a few blocks. Tiles fold a transpose of three
    /// or four axes into fewer.
    #[inline(always)]
    pub fn packs_quickly(&self, x: &TensorRef) -> bool {
        R <= 2 || self.len <= ALWAYS_PACKED || self.loops(x, 1)[2].extent == 1
    }

    /// Writes the elements of `x` as a run of `dtype` in the result's order.
    ///
    /// # Safety
    /// The CPU has `isa`, `x` broadcasts to the result, and the cast exists. `target` is writable
    /// for the run, and apart from `x`.
    #[inline(always)]
    pub unsafe fn pack(&self, isa: Isa, x: &TensorRef, dtype: DType, target: *mut u8) {
        // SAFETY: the caller's promise, and the loops visit each element of the result once.
        unsafe { gather(isa, x, dtype, &self.loops(x, dtype.size()), target) }
    }

    /// The fewest loops, innermost first, that take `x` to a run of elements of `size` bytes.
    #[inline(always)]
    fn loops(&self, x: &TensorRef, size: usize) -> [Loop; 4] {
        let mut loops = [Loop { extent: 1, stride: 0, step: 0 }; 4];
        let (axes, mut depth) = (axes::<R>(x), 0);
        for axis in self.order.fastest_first(R).filter(|&axis| self.shape[axis] != 1) {
            let (extent, stride) = (self.shape[axis], axes[axis].1);
            match loops[..depth].last_mut() {
                Some(inner) if inner.stride.wrapping_mul(inner.extent as isize) == stride => {
                    inner.extent *= extent
                }
                _ => {
                    let step = self.steps[axis] * size as isize;
                    (loops[depth], depth) = (Loop { extent, stride, step }, depth + 1);
                }
            }
        }
        loops
    }
}

#[derive(Clone, Copy)]
struct Loop {
    extent: usize,
    /// In the source.
    stride: isize,
    /// In the target.
    step: isize,
}

unsafe fn gather(isa: Isa, x: &TensorRef, dtype: DType, loops: &[Loop; 4], target: *mut u8) {
    let [columns, mut rows, mut middle, mut outer] = loops.each_ref();
    // The rows are the loop along which the source is densest.
    for other in [&mut middle, &mut outer] {
        if other.stride != 0 && other.stride.unsigned_abs() < rows.stride.unsigned_abs() {
            std::mem::swap(other, &mut rows);
        }
    }
    let (stage, strides) = (Stage::new(x.dtype, x.swapped, dtype), [rows.stride, columns.stride]);
    for i in 0..outer.extent as isize {
        for j in 0..middle.extent as isize {
            // SAFETY: the block lies within both the tensor and the target.
            unsafe {
                let source = x.data.offset(i * outer.stride + j * middle.stride);
                let target = target.offset(i * outer.step + j * middle.step);
                stage.gather(isa, source, strides, rows.extent, columns.extent, target, rows.step);
            }
        }
    }
}
