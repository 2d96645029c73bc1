//! A short run of vectors, and the lanes of each that hold an element.

use super::{Complex, Lanes, Load};
use crate::Rows;
use axiswise_simd::*;
use std::mem::transmute_copy;

/// A mask's `select`, for vectors that are known only by their bounds.
#[inline(always)]
pub fn select<S: Simd, V: SimdBase<S>>(mask: V::Mask, yes: V, no: V) -> V {
    mask.select(yes, no)
}

/// The lanes that hold an element; the others hold anything. `None` is all, known when compiling.
#[derive(Clone, Copy)]
pub struct Live<M>(pub Option<M>);

impl<M> Live<M> {
    /// `present` in the live lanes, and `absent` in the others.
    #[inline(always)]
    pub fn pick<S: Simd, V: SimdBase<S, Mask = M>>(self, present: V, absent: V) -> V {
        match self.0 {
            Some(mask) => select(mask, present, absent),
            None => present,
        }
    }

    /// The live lanes among `mask`.
    #[inline(always)]
    pub fn and(self, mask: M) -> M
    where
        M: std::ops::BitAnd<Output = M>,
    {
        match self.0 {
            Some(live) => live & mask,
            None => mask,
        }
    }

    /// `value` in the live lanes, and zero in the others.
    #[inline(always)]
    pub fn or_zero<S: Simd, V: SimdBase<S, Mask = M>>(self, value: V) -> V {
        match self.0 {
            // Where masks are vectors, the compiler would first spread each sign over its lane.
            Some(live) if const { size_of::<M>() == VECTOR_BYTES } => {
                // SAFETY: all three are one vector of plain bits.
                unsafe {
                    let [live, value]: [u64x8<S>; 2] =
                        [transmute_copy(&live), transmute_copy(&value)];
                    transmute_copy(&(live & value))
                }
            }
            _ => self.pick(value, V::splat(value.token(), Default::default())),
        }
    }

    /// `total`, plus `term` in the live lanes. A total of −0 may become +0.
    #[inline(always)]
    pub fn plus<S: Simd, V>(self, total: V, term: V) -> V
    where
        V: SimdBase<S, Mask = M> + std::ops::Add<Output = V>,
    {
        match const { register_bytes::<S>() == VECTOR_BYTES } {
            true => self.pick(total + term, total),
            false => total + self.or_zero(term),
        }
    }
}

/// The logical index of each element of a run.
#[derive(Clone, Copy)]
pub struct Indices {
    pub first: i64,
    pub per_step: i64,
    pub per_lane: i64,
}

/// Vectors that all belong to the same states.
pub trait Run<S: Simd, L: Lanes>: Copy {
    fn simd(self) -> S;

    fn indices(self) -> Indices;

    /// The leading steps that come with `Live(None)`, and the first of them.
    fn whole(self) -> Option<(usize, L::Of<S>)>;

    /// Feeds every step to one of up to `WAYS` + 1 accumulators, each begun as `start`, and joins
    /// them. With one way there is one accumulator, which gets the steps in order.
    fn fold<const WAYS: usize, A: Copy>(
        self,
        start: A,
        step: impl Fn(A, L::Of<S>, Live<L::Mask<S>>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A;
}

/// Where a run's vectors lie.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// Here the stride leads from step to step.
    pub values: Rows,
    pub mask: Rows,
    pub indices: Indices,
    pub steps: usize,
    /// Elements in each step but the last.
    pub lanes: usize,
    pub last_lanes: usize,
    /// How many bytes beyond each step to prefetch.
    pub lead: isize,
    /// Whether the number of steps is a constant.
    pub unrolls: bool,
}

impl Walk {
    /// Prefetches for so many steps from `source` on, a cache line at a time.
    #[inline(always)]
    pub fn prefetch<L: Load>(&self, source: *const u8, steps: usize) {
        if self.lead == 0 {
            return;
        }
        let bytes = L::SIZE * L::Lanes::LEN;
        for line in 0..(steps * bytes + VECTOR_BYTES / 2) / VECTOR_BYTES {
            let (step, within) = (line * VECTOR_BYTES / bytes, line * VECTOR_BYTES % bytes);
            prefetch(
                source.wrapping_offset(
                    self.lead + step as isize * self.values.stride + within as isize,
                ),
            );
        }
    }

    /// Whether the next `steps` steps all have every lane.
    #[inline(always)]
    pub fn has_whole(&self, steps: usize) -> bool {
        self.steps - usize::from(self.last_lanes < self.lanes) >= steps
    }

    /// Cuts off up to `steps` steps, and moves on past them.
    #[inline(always)]
    pub fn take(&mut self, steps: usize) -> Walk {
        let mut front = *self;
        if steps < self.steps {
            (front.steps, front.last_lanes) = (steps, self.lanes);
        }
        self.steps -= front.steps;
        let distance = front.steps as isize;
        self.values.data = self.values.data.wrapping_offset(distance * self.values.stride);
        self.mask.data = self.mask.data.wrapping_offset(distance * self.mask.stride);
        self.indices.first =
            self.indices.first.wrapping_add(self.indices.per_step.wrapping_mul(distance as i64));
        front
    }
}

/// What to load of a vector of `bytes` at `source`, of which `count` lanes are wanted. Loading it
/// all is quicker, except with AVX-512.
#[inline(always)]
pub(crate) fn part<S: Simd>(
    simd: S,
    source: *const u8,
    bytes: usize,
    rows: Rows,
    count: usize,
) -> Option<usize> {
    (has_lane_masks(simd) || source.wrapping_add(bytes) > rows.end).then_some(count)
}

pub(super) type Values<L, S> = <<L as Load>::Lanes as Lanes>::Of<S>;
pub(super) type Mask<L, S> = <<L as Load>::Lanes as Lanes>::Mask<S>;

/// The methods of a [`Run`] that only changes the values of the one in its first field.
macro_rules! same_place {
    () => {
        #[inline(always)]
        fn simd(self) -> S {
            self.0.simd()
        }

        #[inline(always)]
        fn indices(self) -> $crate::loops::Indices {
            self.0.indices()
        }
    };
}

pub(crate) use same_place;

/// The real (0) or the imaginary (1) parts of a complex run.
#[derive(Clone, Copy)]
pub struct Component<R, const PART: usize>(pub R);

impl<S: Simd, L: Lanes, R: Run<S, Complex<L>>, const PART: usize> Run<S, L> for Component<R, PART> {
    same_place!();

    #[inline(always)]
    fn whole(self) -> Option<(usize, L::Of<S>)> {
        let (steps, first) = self.0.whole()?;
        Some((steps, first[PART]))
    }

    #[inline(always)]
    fn fold<const WAYS: usize, A: Copy>(
        self,
        start: A,
        step: impl Fn(A, L::Of<S>, Live<L::Mask<S>>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        self.0.fold::<WAYS, A>(
            start,
            #[inline(always)]
            |total, values, live| step(total, values[PART], live),
            join,
        )
    }
}
