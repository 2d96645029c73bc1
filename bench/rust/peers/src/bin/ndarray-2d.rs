//! ndarray's fixed-rank loops on matrices, which start a short row far sooner than `ArrayD`'s.

#[allow(dead_code, reason = "shared with the dynamic-rank worker")]
#[path = "ndarray/loops.rs"]
mod dynamic;

use dynamic::{Ndarray, divide, is_innermost, like, scalar};
use ndarray::{ArrayBase, ArrayD, ArrayViewD, Ix2, IxDyn, RawData, Zip};
use peers::{element::Element, loops::Loops};
use protocol::{Case, Result, Sampled, absent};
use std::mem::MaybeUninit;

/// Holds its arrays as [`Ndarray`] does, and fixes their rank for each loop.
#[derive(Clone, Copy)]
struct Matrices(Ndarray);

/// A fold over all axes gives a vector of one, which becomes a 1×1 matrix.
fn matrix<S: RawData>(x: ArrayBase<S, IxDyn>) -> ArrayBase<S, Ix2> {
    let x = if x.ndim() == 1 { x.insert_axis(ndarray::Axis(0)) } else { x };
    x.into_dimensionality().expect("a matrix")
}

macro_rules! collect {
    ($self:ident, $out:expr, $f:expr, $($x:ident),*) => {{
        let mut out = $out;
        let zip = Zip::from(matrix(out.view_mut()))$(.and(matrix($x.view())))*;
        let parts = $self.0.parts.min(zip.size().div_ceil(2));
        divide(zip, parts, &|zip| zip.split(), &|zip| zip.for_each(|out, $(&$x),*| {
            *out = MaybeUninit::new($f($($x),*));
        }), &|(), ()| ());
        // SAFETY: the parts cover every element.
        unsafe { out.assume_init() }
    }};
}

impl Loops for Matrices {
    type View<'a, T: Element> = ArrayViewD<'a, T>;
    type Array<T: Element> = ArrayD<T>;

    fn name(self) -> &'static str {
        self.0.name()
    }

    fn strided<'a, T: Element>(
        data: &'a [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> ArrayViewD<'a, T> {
        Ndarray::strided(data, shape, strides, offset)
    }

    fn spread<'a, T: Element>(folded: &'a ArrayD<T>, case: &Case) -> ArrayViewD<'a, T> {
        Ndarray::spread(folded, case)
    }

    fn whole<T: Element>(array: &ArrayD<T>) -> ArrayViewD<'_, T> {
        array.view()
    }

    fn first<T: Element>(array: &ArrayD<T>) -> T {
        Ndarray::first(array)
    }

    fn sample<T: Element>(array: &ArrayD<T>, positions: &[usize]) -> Result<Sampled> {
        Ndarray::sample(array, positions)
    }

    fn map<A: Element, O: Element>(
        self,
        a: &ArrayViewD<A>,
        f: impl Fn(A) -> O + Sync,
    ) -> ArrayD<O> {
        collect!(self, like(a), f, a)
    }

    fn zip<A: Element, B: Element, O: Element>(
        self,
        a: &ArrayViewD<A>,
        b: &ArrayViewD<B>,
        f: impl Fn(A, B) -> O + Sync,
    ) -> ArrayD<O> {
        collect!(self, like(a), f, a, b)
    }

    fn zip3<A: Element, B: Element, C: Element, O: Element>(
        self,
        a: &ArrayViewD<A>,
        b: &ArrayViewD<B>,
        c: &ArrayViewD<C>,
        f: impl Fn(A, B, C) -> O + Sync,
    ) -> ArrayD<O> {
        collect!(self, like(a), f, a, b, c)
    }

    fn row_major<T: Element>(self, a: &ArrayViewD<T>) -> ArrayD<T> {
        collect!(self, ArrayD::uninit(a.raw_dim()), std::convert::identity, a)
    }

    fn fold<T: Element, A: Element>(
        self,
        x: &ArrayViewD<T>,
        axes: &[usize],
        identity: A,
        lift: impl Fn(T) -> A + Sync + Copy,
        merge: impl Fn(A, A) -> A + Sync + Copy,
    ) -> ArrayD<A> {
        let step = |total, &v: &T| merge(total, lift(v));
        let first = |x: ArrayViewD<T>, axis| match axis {
            None => scalar(matrix(x).fold(identity, step)),
            Some(axis) if is_innermost(&x, axis) => {
                matrix(x).map_axis(axis, |lane| lane.fold(identity, step)).into_dyn()
            }
            Some(axis) => {
                matrix(x).fold_axis(axis, identity, |&total, v| step(total, v)).into_dyn()
            }
        };
        let join = |a: &mut ArrayD<A>, b: ArrayViewD<A>| {
            a.iter_mut().zip(&b).for_each(|(a, &b)| *a = merge(*a, b));
        };
        self.0.reduce(x, axes, &first, &join)
    }

    fn fold_pairs<T: Element, A: Element>(
        self,
        a: &ArrayViewD<T>,
        b: &ArrayViewD<T>,
        lift: impl Fn(T, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> ArrayD<A> {
        scalar(divide(
            Zip::from(matrix(a.view())).and(matrix(b.view())),
            self.0.parts,
            &|zip| zip.split(),
            &|zip| zip.fold(A::default(), |total, &a, &b| merge(total, lift(a, b))),
            &merge,
        ))
    }

    fn finish<A: Element, O: Element>(array: ArrayD<A>, f: impl Fn(A) -> O) -> ArrayD<O> {
        Ndarray::finish(array, f)
    }
}

fn main() -> Result {
    peers::serve("ndarray", |case, calls| {
        // The smallest cases race `ArrayD` alone, as axiswise's rank is dynamic too.
        if case.shape.len() != 2 || ["64", "fixed"].contains(&case.size.as_str()) {
            return absent();
        }
        let mut parts = vec![1, protocol::threads()];
        parts.dedup();
        parts
            .into_iter()
            .try_for_each(|parts| peers::loops::prepare(Matrices(Ndarray { parts }), case, calls))
    })
}
