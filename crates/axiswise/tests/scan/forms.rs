//! What every operation along one axis must do, whatever it computes.

use crate::support::{CONTEXTS, Dice, Stored, assert_same, same};
use axiswise::{Context, DType, Result, Tensor, TensorRef, ViewMut};

/// One call, apart from its context and tensors.
pub trait Call {
    fn fresh(&self, context: &Context, x: &TensorRef) -> Result<Tensor>;
    fn given(&self, context: &Context, x: &TensorRef, out: &mut ViewMut<'_>) -> Result<()>;
    fn in_place(&self, context: &Context, x: &mut ViewMut<'_>) -> Result<()>;
    /// Panics unless `got` is within the bound.
    fn check(&self, x: &TensorRef, got: &TensorRef, name: &str);
}

/// Shapes whose lanes are cut into chunks and parts, in each direction.
pub const LARGE: [&[usize]; 9] = [
    &[150_001],
    &[401, 399],
    &[50_003, 3],
    &[3, 50_003],
    &[4001, 37],
    &[6, 11, 47, 49],
    &[70, 2500],
    &[700, 260],
    &[2, 30_011, 2],
];

pub fn any_shape(dice: &mut Dice) -> Vec<usize> {
    std::iter::repeat_with(|| dice.shape()).find(|shape| !shape.is_empty()).unwrap()
}

pub fn small_shape(dice: &mut Dice) -> Vec<usize> {
    (0..=dice.below(4)).map(|_| dice.pick(&[1, 2, 3, 3, 5, 9, 17])).collect()
}

pub fn any_dtype(dice: &mut Dice, supports: impl Fn(DType) -> bool) -> DType {
    let all: Vec<DType> = DType::ALL.into_iter().filter(|&dtype| supports(dtype)).collect();
    if dice.one_in(2) { dice.pick(&[DType::F32, DType::F64]) } else { dice.pick(&all) }
}

/// Checks the new result, and that every context, byte order and kind of output agrees with it.
pub fn check_all(call: &dyn Call, dice: &mut Dice, data: &Stored, shape: &[usize], name: &str) {
    let x = data.view().broadcast(shape).unwrap();
    let first = call.fresh(&CONTEXTS[0], &x).unwrap_or_else(|error| panic!("{name}: {error}"));
    call.check(&x, &first, name);
    for context in &CONTEXTS[1..] {
        assert_same(&call.fresh(context, &x).unwrap(), &first, &format!("{name} on {context:?}"));
    }

    let context = &CONTEXTS[dice.below(CONTEXTS.len())];
    let mut swapped = Stored { swapped: !data.swapped, ..data.clone() };
    let lead = swapped.offset % data.dtype.size();
    swapped.bytes[lead..].chunks_mut(data.dtype.real().size()).for_each(<[u8]>::reverse);
    let other_order = call.fresh(context, &swapped.view().broadcast(shape).unwrap()).unwrap();
    assert_same(&other_order, &first, &format!("{name} in the other byte order"));

    let agrees = |out: &Stored, before: &Stored, how: &str| {
        assert!(out.keeps_gaps_of(before), "{name} {how}");
        if !out.view().scalars().zip(first.scalars()).all(|(a, b)| same(a, b)) {
            call.check(&x, &out.view(), &format!("{name} {how} {:?}", out.strides));
        }
    };
    let before = Stored::random(dice, first.dtype(), first.shape(), false);
    let mut out = before.clone();
    call.given(context, &x, &mut out.view_mut()).unwrap();
    agrees(&out, &before, "into");
    if (first.dtype(), first.shape()) == (data.dtype, &data.shape[..]) {
        let mut out = data.clone();
        call.in_place(context, &mut out.view_mut()).unwrap();
        agrees(&out, data, "in place");
    }
}

/// A few positions below `len`, with both ends among them.
pub fn sample(len: usize, count: usize, salt: usize) -> Vec<usize> {
    if len <= count {
        return (0..len).collect();
    }
    let mut dice = Dice::new(salt as u64);
    (2..count).map(|_| dice.below(len)).chain([0, len - 1]).collect()
}
