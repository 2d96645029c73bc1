//! Broadcasting, and the layout of a new result.

use crate::plan::memory_order;
use crate::tensor::{Dims, Layout};
use crate::{DType, Error, Order, Result, TensorRef};

/// The shape that all of `tensors` broadcast to.
#[inline]
pub(crate) fn broadcast_shape(op: &'static str, tensors: &[&TensorRef]) -> Result<Dims<usize>> {
    let rank = tensors.iter().map(|tensor| tensor.rank()).max().unwrap_or(0);
    let mut shape = Dims::from_elem(1, rank);
    for (place, tensor) in tensors.iter().enumerate() {
        for (common, &extent) in shape.iter_mut().rev().zip(tensor.shape().iter().rev()) {
            if *common == 1 {
                *common = extent;
            } else if extent != 1 && extent != *common {
                return Err(mismatch(op, &tensors[..place], tensor));
            }
        }
    }
    Ok(shape)
}

#[cold]
fn mismatch(op: &'static str, earlier: &[&TensorRef], tensor: &TensorRef) -> Error {
    let clashes = |other: &&&TensorRef| {
        let mut aligned = other.shape().iter().rev().zip(tensor.shape().iter().rev());
        aligned.any(|(&a, &b)| a != b && a != 1 && b != 1)
    };
    Error::ShapeMismatch {
        op,
        left: earlier.iter().find(clashes).map(|other| other.shape().to_vec()).unwrap_or_default(),
        right: tensor.shape().to_vec(),
        remedy: "counted from the end, each pair of axes must match, or one of them be 1",
    }
}

/// Whether `from` repeats to fill `to`.
#[inline]
pub(crate) fn broadcasts_to(from: &[usize], to: &[usize]) -> bool {
    from.len() <= to.len()
        && from.iter().rev().zip(to.iter().rev()).all(|(&from, &to)| from == to || from == 1)
}

/// Checks that every input broadcasts to the output.
#[inline]
pub(crate) fn check_output(op: &'static str, inputs: &[&TensorRef], out: &TensorRef) -> Result<()> {
    if inputs.iter().all(|input| broadcasts_to(input.shape(), out.shape())) {
        return Ok(());
    }
    let expected = broadcast_shape(op, inputs)?.into_vec();
    Err(Error::OutputShape { op, got: out.shape().to_vec(), expected })
}

/// A dense layout in `order`, or else in the inputs' memory order.
#[inline]
pub(crate) fn result_layout(
    shape: &[usize],
    dtype: DType,
    inputs: &[&TensorRef],
    order: Option<Order>,
) -> Result<Layout> {
    if let Some(order) = order {
        return Layout::ordered(shape, dtype.size(), order);
    }
    let stride = |input: usize, axis| inputs[input].layout.broadcast_stride(axis, shape.len());
    Layout::dense(shape, dtype.size(), memory_order(shape.len(), inputs.len(), stride))
}

/// How an input lies beside an output that it broadcasts to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overlap {
    None,
    /// Each element is where its result goes.
    InPlace,
    /// Writing a result may destroy an element that is yet to be read.
    Partial,
}

impl Overlap {
    #[inline]
    pub fn of(input: &TensorRef, out: &TensorRef) -> Overlap {
        let same_step = |(axis, (extent, stride)): (usize, (usize, isize))| {
            extent == 1 || stride == input.layout.broadcast_stride(axis, out.rank())
        };
        if input.data == out.data
            && input.dtype.size() == out.dtype.size()
            && out.layout.axes().enumerate().all(same_step)
        {
            Overlap::InPlace
        } else if input.may_overlap(out) {
            Overlap::Partial
        } else {
            Overlap::None
        }
    }
}
