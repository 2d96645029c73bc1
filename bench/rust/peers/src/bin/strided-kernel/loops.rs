//! strided-kernel's maps and reductions. Its own cost model decides when to use threads.

use peers::element::{Element, sample};
use peers::loops::Loops;
use protocol::{Case, Result, Sampled};
use std::{any::Any, mem::MaybeUninit};
use strided_kernel::{
    Exec, Pool, StridedArray, StridedView, StridedViewMut, col_major_strides, copy_into_uninit,
    map_into, reduce, reduce_axis, row_major_strides, zip_map2_into, zip_map3_into, zip_reduce,
};

const FITS: &str = "the shapes agree";

#[derive(Clone, Copy)]
pub struct Strided {
    pub pool: &'static Pool,
    pub threads: usize,
}

impl Strided {
    pub fn exec(self) -> Exec<'static> {
        Exec::new(self.pool, self.threads).expect("at least one thread")
    }
}

/// Whether an output should be column-major, to follow an input with these strides.
pub fn is_column_major(strides: &[isize]) -> bool {
    strides.first() == Some(&1)
}

/// Writes a buffer that has the given strides.
type Fill<'f, O> = dyn FnMut(&mut [MaybeUninit<O>], &[isize]) -> Result + 'f;

/// A new array, whose every element `write` must set.
pub fn allocate<O: Element>(
    shape: &[usize],
    column_major: bool,
    write: &mut Fill<O>,
) -> Result<StridedArray<O>> {
    let strides = if column_major { col_major_strides(shape) } else { row_major_strides(shape) };
    let len = shape.iter().product();
    let mut data = Vec::with_capacity(len);
    write(&mut data.spare_capacity_mut()[..len], &strides)?;
    // SAFETY: every caller passes a kernel that writes its whole dense destination.
    unsafe { data.set_len(len) };
    Ok(StridedArray::from_parts(data, shape, &strides, 0)?)
}

type Dest<'a, O> = StridedViewMut<'a, MaybeUninit<O>>;

fn collect<O: Element>(
    shape: &[usize],
    column_major: bool,
    write: &dyn Fn(&mut Dest<O>) -> strided_kernel::Result<()>,
) -> StridedArray<O> {
    let mut write = |data: &mut [_], strides: &[_]| {
        Ok(write(&mut StridedViewMut::new(data, shape, strides, 0)?)?)
    };
    allocate(shape, column_major, &mut write).expect(FITS)
}

fn scalar<A: Element>(value: A) -> StridedArray<A> {
    StridedArray::from_parts(vec![value], &[1], &[1], 0).expect(FITS)
}

impl Loops for Strided {
    type View<'a, T: Element> = StridedView<'a, T>;
    type Array<T: Element> = StridedArray<T>;

    fn name(self) -> &'static str {
        "closure"
    }

    fn strided<'a, T: Element>(
        data: &'a [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> StridedView<'a, T> {
        StridedView::new(data, shape, strides, offset as isize).expect(FITS)
    }

    fn spread<'a, T: Element>(folded: &'a StridedArray<T>, case: &Case) -> StridedView<'a, T> {
        let (mut kept, mut strides) = (folded.strides().iter(), [0; 4]);
        for axis in (0..case.shape.len()).filter(|axis| !case.axes.contains(axis)) {
            strides[axis] = *kept.next().expect(FITS);
        }
        Self::strided(folded.data(), &case.shape, &strides[..case.shape.len()], 0)
    }

    fn whole<T: Element>(array: &StridedArray<T>) -> StridedView<'_, T> {
        array.view()
    }

    fn first<T: Element>(array: &StridedArray<T>) -> T {
        array.data()[0]
    }

    fn sample<T: Element>(array: &StridedArray<T>, positions: &[usize]) -> Result<Sampled> {
        Ok(sample(array.data(), array.dims(), array.strides(), positions))
    }

    fn map<A: Element, O: Element>(
        self,
        a: &StridedView<A>,
        f: impl Fn(A) -> O + Sync,
    ) -> StridedArray<O> {
        collect(a.dims(), is_column_major(a.strides()), &|out| {
            map_into(out, a, |a| MaybeUninit::new(f(a)), self.exec())
        })
    }

    fn zip<A: Element, B: Element, O: Element>(
        self,
        a: &StridedView<A>,
        b: &StridedView<B>,
        f: impl Fn(A, B) -> O + Sync,
    ) -> StridedArray<O> {
        collect(a.dims(), is_column_major(a.strides()), &|out| {
            zip_map2_into(out, a, b, |a, b| MaybeUninit::new(f(a, b)), self.exec())
        })
    }

    fn zip3<A: Element, B: Element, C: Element, O: Element>(
        self,
        a: &StridedView<A>,
        b: &StridedView<B>,
        c: &StridedView<C>,
        f: impl Fn(A, B, C) -> O + Sync,
    ) -> StridedArray<O> {
        collect(a.dims(), is_column_major(a.strides()), &|out| {
            zip_map3_into(out, a, b, c, |a, b, c| MaybeUninit::new(f(a, b, c)), self.exec())
        })
    }

    fn row_major<T: Element>(self, a: &StridedView<T>) -> StridedArray<T> {
        collect(a.dims(), false, &|out| copy_into_uninit(out, a, self.exec()))
    }

    fn fold<T: Element, A: Element>(
        self,
        x: &StridedView<T>,
        axes: &[usize],
        identity: A,
        lift: impl Fn(T) -> A + Sync + Copy,
        merge: impl Fn(A, A) -> A + Sync + Copy,
    ) -> StridedArray<A> {
        if axes.len() == x.ndim() {
            return scalar(reduce(x, lift, merge, identity, self.exec()).expect(FITS));
        }
        let (&last, others) = axes.split_last().expect("an axis");
        let folded = reduce_axis(x, last, lift, merge, identity, self.exec()).expect(FITS);
        others.iter().rev().fold(folded, |folded, &axis| {
            reduce_axis(&folded.view(), axis, |v| v, merge, identity, self.exec()).expect(FITS)
        })
    }

    fn fold_pairs<T: Element, A: Element>(
        self,
        a: &StridedView<T>,
        b: &StridedView<T>,
        lift: impl Fn(T, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> StridedArray<A> {
        scalar(zip_reduce(a, b, lift, merge, A::default(), self.exec()).expect(FITS))
    }

    fn finish<A: Element, O: Element>(
        mut array: StridedArray<A>,
        f: impl Fn(A) -> O,
    ) -> StridedArray<O> {
        if A::NAME == O::NAME {
            array.data_mut().iter_mut().for_each(|v| *v = f(*v).to());
            let same: &mut dyn Any = &mut Some(array);
            return same.downcast_mut().and_then(Option::take).expect("the same type");
        }
        let data = array.data().iter().map(|&v| f(v)).collect();
        StridedArray::from_parts(data, array.dims(), array.strides(), 0).expect(FITS)
    }
}
