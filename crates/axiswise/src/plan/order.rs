//! The order in which axes lie in memory.

use crate::tensor::Dims;

/// The axes below `rank`, fastest first, as the operands' strides order them.
///
/// The first operand that moves along both of two axes decides between them. Where none does, they
/// keep row-major order.
#[inline]
pub(crate) fn memory_order(
    rank: usize,
    operands: usize,
    stride: impl Fn(usize, usize) -> isize,
) -> Dims<usize> {
    order_of(0..rank, operands, stride)
}

/// As [`memory_order`], for some axes in ascending order.
#[inline]
pub(super) fn order_of(
    axes: impl DoubleEndedIterator<Item = usize>,
    operands: usize,
    stride: impl Fn(usize, usize) -> isize,
) -> Dims<usize> {
    let faster = |a: usize, b: usize| {
        (0..operands).find_map(|operand| {
            let (a, b) = (stride(operand, a).unsigned_abs(), stride(operand, b).unsigned_abs());
            (a != 0 && b != 0 && a != b).then_some(a < b)
        })
    };
    let mut order = Dims::new();
    for axis in axes.rev() {
        let mut place = order.len();
        for (position, &other) in order.iter().enumerate().rev() {
            match faster(axis, other) {
                Some(true) => place = position,
                Some(false) => break,
                None => {}
            }
        }
        // So few move that a call to `memmove` would cost more.
        order.push(axis);
        (place + 1..order.len()).rev().for_each(|at| order.swap(at - 1, at));
    }
    order
}
