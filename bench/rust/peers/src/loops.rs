//! The loops over closures that ndarray and strided-kernel both offer.
//!
//! Each operation is written once on these, as a user of either library would write it.

use crate::element::Element;
use protocol::{Calls, Case, Operand, Result, Sampled};

/// A library, and whether it uses threads.
pub trait Loops: Copy + 'static {
    type View<'a, T: Element>: 'a;
    type Array<T: Element>: 'static;

    fn name(self) -> &'static str;

    /// Views `data` with any strides, zero and negative too.
    fn strided<'a, T: Element>(
        data: &'a [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Self::View<'a, T>;

    /// Broadcasts a fold's result back over the axes that it reduced.
    fn spread<'a, T: Element>(folded: &'a Self::Array<T>, case: &Case) -> Self::View<'a, T>;

    fn whole<T: Element>(array: &Self::Array<T>) -> Self::View<'_, T>;

    fn first<T: Element>(array: &Self::Array<T>) -> T;

    fn sample<T: Element>(array: &Self::Array<T>, positions: &[usize]) -> Result<Sampled>;

    fn map<A: Element, O: Element>(
        self,
        a: &Self::View<'_, A>,
        f: impl Fn(A) -> O + Sync,
    ) -> Self::Array<O>;

    fn zip<A: Element, B: Element, O: Element>(
        self,
        a: &Self::View<'_, A>,
        b: &Self::View<'_, B>,
        f: impl Fn(A, B) -> O + Sync,
    ) -> Self::Array<O>;

    fn zip3<A: Element, B: Element, C: Element, O: Element>(
        self,
        a: &Self::View<'_, A>,
        b: &Self::View<'_, B>,
        c: &Self::View<'_, C>,
        f: impl Fn(A, B, C) -> O + Sync,
    ) -> Self::Array<O>;

    fn row_major<T: Element>(self, a: &Self::View<'_, T>) -> Self::Array<T>;

    fn fold<T: Element, A: Element>(
        self,
        x: &Self::View<'_, T>,
        axes: &[usize],
        identity: A,
        lift: impl Fn(T) -> A + Sync + Copy,
        merge: impl Fn(A, A) -> A + Sync + Copy,
    ) -> Self::Array<A>;

    /// Folds two arrays to a single value.
    fn fold_pairs<T: Element, A: Element>(
        self,
        a: &Self::View<'_, T>,
        b: &Self::View<'_, T>,
        lift: impl Fn(T, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> Self::Array<A>;

    /// Maps a new array, in place if the type stays.
    fn finish<A: Element, O: Element>(array: Self::Array<A>, f: impl Fn(A) -> O) -> Self::Array<O>;

    /// The case's operand number `index`, broadcast to the case's shape.
    fn operand<T: Element>(case: &Case, index: usize) -> Self::View<'_, T> {
        let operand = &case.operands[index];
        let strides = broadcast_strides(case, index);
        Self::strided(crate::element::buffer(operand), &case.shape, &strides, operand.offset)
    }

    fn add<'a, O: Element>(self, calls: &mut Calls<'a>, run: impl Fn() -> Self::Array<O> + 'a) {
        // The box spares the compiler a timing loop for every operation, at a nanosecond a call.
        let run: Box<dyn Fn() -> Self::Array<O>> = Box::new(run);
        add_boxed::<Self, O>(self.name(), calls, run);
    }
}

fn add_boxed<'a, L: Loops, O: Element>(
    name: &'static str,
    calls: &mut Calls<'a>,
    run: Box<dyn Fn() -> L::Array<O> + 'a>,
) {
    calls.add(name, run, L::sample::<O>);
}

/// The strides of the case's operand number `index`, over the case's shape.
pub fn broadcast_strides(case: &Case, index: usize) -> Vec<isize> {
    let Operand { shape, strides, .. } = &case.operands[index];
    if case.op == "outer" && index == 0 {
        return vec![strides[0], 0];
    }
    let mut spread = vec![0; case.shape.len() - shape.len()];
    spread.extend(shape.iter().zip(strides).map(|(&n, &stride)| if n == 1 { 0 } else { stride }));
    spread
}

/// Adds the case's call, if these loops can express it.
pub fn prepare<'a, L: Loops>(loops: L, case: &'a Case, calls: &mut Calls<'a>) -> Result {
    crate::with_dtype!(case.dtype, T => {
        match case.family.as_str() {
            "elementwise" => crate::elementwise::prepare::<L, T>(loops, case, calls),
            "fused" if T::WORKING => crate::fused::prepare::<L, T>(loops, case, calls),
            _ => crate::reduce::prepare::<L, T>(loops, case, calls),
        }
        Ok(())
    })
}
