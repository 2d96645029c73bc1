//! ndarray's `Zip` and folds, split over rayon's threads.

use ndarray::{ArrayBase, ArrayD, ArrayViewD, Axis, Ix2, IxDyn, RawData, ShapeBuilder, Zip};
use peers::element::{Element, pair};
use peers::loops::Loops;
use protocol::{Case, Result, Sampled, offset_of};
use std::mem::MaybeUninit;

/// The work is cut into `parts`: one, or one for each thread. With `MATRICES`, each loop runs at a
/// fixed rank of 2.
#[derive(Clone, Copy)]
pub struct Zips<const MATRICES: bool> {
    pub parts: usize,
}

/// A fold over all axes gives a vector of one, which becomes a 1×1 matrix.
fn matrix<S: RawData>(x: ArrayBase<S, IxDyn>) -> ArrayBase<S, Ix2> {
    let x = if x.ndim() == 1 { x.insert_axis(Axis(0)) } else { x };
    x.into_dimensionality().expect("a matrix")
}

/// Evaluates `$body`, in which `$ranked` gives an array the rank that the loops run at.
macro_rules! at_rank {
    (|$ranked:ident| $body:expr) => {
        if MATRICES {
            use matrix as $ranked;
            $body
        } else {
            use std::convert::identity as $ranked;
            $body
        }
    };
}

// Not generic, so that rayon compiles once and not for every operation.
fn join(a: &mut (dyn FnMut() + Send), b: &mut (dyn FnMut() + Send)) {
    rayon::join(a, b);
}

/// Halves `work` until there are `parts`, runs those in parallel and merges their results.
pub fn divide<W: Send, R: Send>(
    work: W,
    parts: usize,
    split: &(dyn Fn(W) -> (W, W) + Sync),
    run: &(dyn Fn(W) -> R + Sync),
    merge: &(dyn Fn(R, R) -> R + Sync),
) -> R {
    if parts < 2 {
        return run(work);
    }
    let (a, b) = split(work);
    let (mut a, mut b, mut left, mut right) = (Some(a), Some(b), None, None);
    let half = |work: Option<W>| work.map(|w| divide(w, parts.div_ceil(2), split, run, merge));
    join(&mut || left = half(a.take()), &mut || right = half(b.take()));
    merge(left.expect("joined"), right.expect("joined"))
}

/// What `Zip::par_map_collect` does, for a `Zip` that writes `$out`.
macro_rules! collect {
    ($self:ident, $out:expr, $f:expr, $($x:ident),*) => {{
        let mut out = $out;
        at_rank!(|ranked| {
            let zip = Zip::from(ranked(out.view_mut()))$(.and(ranked($x.view())))*;
            let parts = $self.parts.min(zip.size().div_ceil(2));
            divide(zip, parts, &|zip| zip.split(), &|zip| zip.for_each(|out, $(&$x),*| {
                *out = MaybeUninit::new($f($($x),*));
            }), &|(), ()| ())
        });
        // SAFETY: the parts cover every element.
        unsafe { out.assume_init() }
    }};
}

/// An output in the memory order of `x`.
pub fn like<T, O>(x: &ArrayViewD<T>) -> ArrayD<MaybeUninit<O>> {
    let strides = x.strides();
    let column_major = strides[0] == 1 && strides[x.ndim() - 1] > 1;
    ArrayD::uninit(x.raw_dim().set_f(column_major))
}

/// Folds along an axis, or over everything.
type Fold<'f, T, A> = dyn Fn(ArrayViewD<T>, Option<Axis>) -> ArrayD<A> + Sync + 'f;

impl<const MATRICES: bool> Zips<MATRICES> {
    /// Reduces the longest of the axes with `first`, and the others with `merge`. Keeps the axes.
    pub fn reduce<T: Element, A: Element>(
        self,
        x: &ArrayViewD<T>,
        axes: &[usize],
        first: &Fold<T, A>,
        merge: &(dyn Fn(&mut ArrayD<A>, ArrayViewD<A>) + Sync),
    ) -> ArrayD<A> {
        let serial = |mut x: ArrayViewD<T>| {
            if axes.len() == x.ndim() {
                return first(x, None);
            }
            for pair in axes.windows(2).rev() {
                let (outer, inner) = (Axis(pair[0]), Axis(pair[1]));
                let _ = x.merge_axes(outer, inner) || x.merge_axes(inner, outer);
            }
            let longest = axes.iter().max_by_key(|&&axis| x.shape()[axis]).expect("an axis");
            let mut folded = first(x, Some(Axis(*longest))).insert_axis(Axis(*longest));
            for &axis in axes {
                if folded.shape()[axis] > 1 {
                    let mut slabs = folded.axis_chunks_iter(Axis(axis), 1);
                    let mut total = slabs.next().expect("a slab").to_owned();
                    slabs.for_each(|slab| merge(&mut total, slab));
                    folded = total;
                }
            }
            folded
        };
        if self.parts == 1 {
            return serial(x.view());
        }
        // The outermost axis in memory, if it shares out evenly enough.
        let long = |axis: &usize| x.shape()[*axis] >= 4 * self.parts;
        let outermost = (0..x.ndim()).filter(long).max_by_key(|&axis| x.strides()[axis].abs());
        let Some(axis) = outermost else { return serial(x.view()) };
        divide(
            x.view(),
            self.parts,
            &|x| x.clone().split_at(Axis(axis), x.shape()[axis] / 2),
            &serial,
            &|mut a, b| {
                if axes.contains(&axis) {
                    merge(&mut a, b.view());
                } else {
                    a.append(Axis(axis), b.view()).expect("halves of one array");
                }
                a
            },
        )
    }
}

pub fn scalar<A: Element>(value: A) -> ArrayD<A> {
    ArrayD::from_elem(IxDyn(&[1]), value)
}

/// Whether the axis is the innermost in memory, as `sum_axis` asks before it chooses a loop.
pub fn is_innermost<T>(x: &ArrayViewD<T>, axis: Axis) -> bool {
    let moving = x.axes().filter(|other| other.len > 1 && other.stride != 0);
    moving.min_by_key(|other| other.stride.abs()).is_some_and(|other| other.axis == axis)
}

impl<const MATRICES: bool> Loops for Zips<MATRICES> {
    type View<'a, T: Element> = ArrayViewD<'a, T>;
    type Array<T: Element> = ArrayD<T>;

    fn name(self) -> &'static str {
        if self.parts == 1 { "serial" } else { "rayon" }
    }

    fn strided<'a, T: Element>(
        data: &'a [T],
        shape: &[usize],
        strides: &[isize],
        _: usize,
    ) -> ArrayViewD<'a, T> {
        // ndarray takes negative strides as wrapped, and finds the offset itself.
        let strides: Vec<_> = strides.iter().map(|&stride| stride as usize).collect();
        ArrayViewD::from_shape(IxDyn(shape).strides(IxDyn(&strides)), data).expect("a valid view")
    }

    fn spread<'a, T: Element>(folded: &'a ArrayD<T>, case: &Case) -> ArrayViewD<'a, T> {
        folded.broadcast(&case.shape[..]).expect("a fold keeps its axes")
    }

    fn whole<T: Element>(array: &ArrayD<T>) -> ArrayViewD<'_, T> {
        array.view()
    }

    fn first<T: Element>(array: &ArrayD<T>) -> T {
        *array.first().expect("an element")
    }

    fn sample<T: Element>(array: &ArrayD<T>, positions: &[usize]) -> Result<Sampled> {
        let values = positions.iter().map(|&at| {
            // SAFETY: `offset_of` wraps each index into its axis.
            pair(unsafe { *array.as_ptr().offset(offset_of(at, array.shape(), array.strides())) })
        });
        Ok(Sampled { dtype: T::NAME.into(), len: array.len(), values: values.collect() })
    }

    fn map<A: Element, O: Element>(
        self,
        a: &ArrayViewD<A>,
        f: impl Fn(A) -> O + Sync,
    ) -> ArrayD<O> {
        if !MATRICES && self.parts == 1 && a.as_slice_memory_order().is_some() {
            return a.mapv(f);
        }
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
            None => scalar(at_rank!(|ranked| ranked(x).fold(identity, step))),
            Some(axis) if MATRICES && is_innermost(&x, axis) => {
                matrix(x).map_axis(axis, |lane| lane.fold(identity, step)).into_dyn()
            }
            Some(axis) if is_innermost(&x, axis) => {
                by_lane(&x, axis, &|lane| lane.fold(identity, step))
            }
            Some(axis) => at_rank!(|ranked| {
                ranked(x).fold_axis(axis, identity, |&total, v| step(total, v)).into_dyn()
            }),
        };
        self.reduce(x, axes, &first, &|a, b| match MATRICES {
            true => a.iter_mut().zip(&b).for_each(|(a, &b)| *a = merge(*a, b)),
            false => a.zip_mut_with(&b, |a, &b| *a = merge(*a, b)),
        })
    }

    fn fold_pairs<T: Element, A: Element>(
        self,
        a: &ArrayViewD<T>,
        b: &ArrayViewD<T>,
        lift: impl Fn(T, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> ArrayD<A> {
        scalar(at_rank!(|ranked| divide(
            Zip::from(ranked(a.view())).and(ranked(b.view())),
            self.parts,
            &|zip| zip.split(),
            &|zip| zip.fold(A::default(), |total, &a, &b| merge(total, lift(a, b))),
            &merge,
        )))
    }

    fn finish<A: Element, O: Element>(array: ArrayD<A>, f: impl Fn(A) -> O) -> ArrayD<O> {
        array.mapv_into_any(f)
    }
}

pub fn by_lane<T, A>(
    x: &ArrayViewD<T>,
    axis: Axis,
    f: &dyn Fn(ndarray::ArrayView1<T>) -> A,
) -> ArrayD<A> {
    x.map_axis(axis, f)
}
