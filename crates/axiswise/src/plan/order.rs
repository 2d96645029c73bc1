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
    let mut order = Dims::new();
    for axis in axes.rev() {
        order.push(axis);
        settle_last(&mut order, |&a, &b| {
            is_faster((0..operands).map(|operand| (stride(operand, a), stride(operand, b))))
        });
    }
    order
}

/// Whether one axis lies inside another, given each operand's two strides, if any operand tells.
#[inline(always)]
pub(crate) fn is_faster(mut strides: impl Iterator<Item = (isize, isize)>) -> Option<bool> {
    strides.find_map(|(a, b)| {
        let (a, b) = (a.unsigned_abs(), b.unsigned_abs());
        (a != 0 && b != 0 && a != b).then_some(a < b)
    })
}

/// Moves the last of some axes, which are otherwise in order, in front of those that are slower.
#[inline(always)]
pub(crate) fn settle_last<T>(axes: &mut [T], faster: impl Fn(&T, &T) -> Option<bool>) {
    let Some((last, others)) = axes.split_last() else { return };
    let mut place = others.len();
    for (position, other) in others.iter().enumerate().rev() {
        match faster(last, other) {
            Some(true) => place = position,
            Some(false) => break,
            None => {}
        }
    }
    // So few move that a call to `memmove` would cost more.
    (place + 1..axes.len()).rev().for_each(|at| axes.swap(at - 1, at));
}
