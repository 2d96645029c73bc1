//! A short run of vectors, and the lanes of each that hold an element.

use super::{Complex, Lanes, Load};
use crate::reducer::{Rows, Settings};
use axiswise_simd::*;
use std::marker::PhantomData;

/// The lanes that hold an element; the others hold anything. `None` is all, known when compiling.
#[derive(Clone, Copy)]
pub struct Live<M>(pub Option<M>);

impl<M> Live<M> {
    /// `present` in the live lanes, and `absent` in the others.
    #[inline(always)]
    pub fn pick<S: Simd, V: SimdBase<S, Mask = M>>(self, present: V, absent: V) -> V
    where
        M: Select<V>,
    {
        match self.0 {
            Some(mask) => mask.select(present, absent),
            None => present,
        }
    }

    /// `value` in the live lanes, and zero in the others.
    #[inline(always)]
    pub fn or_zero<S: Simd, V: SimdBase<S, Mask = M>>(self, value: V) -> V
    where
        M: Select<V>,
    {
        self.pick(value, V::splat(value.token(), Default::default()))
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
}

impl Walk {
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

/// Whether to keep the code for `S` short rather than quick, with the same order of operations. The
/// baseline has no speed target, and unrolled it would take most of the time to compile.
pub(super) const fn is_compact<S: Simd>() -> bool {
    size_of::<S::u8s>() == 16 && !cfg!(target_arch = "aarch64")
}

/// What to load of a vector of `bytes` at `source`, of which `count` lanes are wanted. Loading it
/// all is quicker, except with AVX-512.
#[inline(always)]
fn part<S: Simd>(
    simd: S,
    source: *const u8,
    bytes: usize,
    rows: Rows,
    count: usize,
) -> Option<usize> {
    (has_lane_masks(simd) || source.wrapping_add(bytes) > rows.end).then_some(count)
}

/// A run whose steps are whole, except perhaps the last.
pub(super) struct Dense<S, L>(pub S, pub Walk, pub PhantomData<L>);

/// A run any of whose lanes may be absent.
pub(super) struct Sparse<'a, S, L>(pub S, pub Walk, pub &'a Settings, pub PhantomData<L>);

impl<S: Copy, L> Copy for Dense<S, L> {}
impl<S: Copy, L> Clone for Dense<S, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Copy, L> Copy for Sparse<'_, S, L> {}
impl<S: Copy, L> Clone for Sparse<'_, S, L> {
    fn clone(&self) -> Self {
        *self
    }
}

type Values<L, S> = <<L as Load>::Lanes as Lanes>::Of<S>;
type Mask<L, S> = <<L as Load>::Lanes as Lanes>::Mask<S>;

impl<S: Simd, L: Load> Dense<S, L> {
    #[inline(always)]
    fn whole_steps(self) -> usize {
        self.1.steps - usize::from(self.1.last_lanes < L::Lanes::LEN)
    }
}

impl<S: Simd, L: Load> Run<S, L::Lanes> for Dense<S, L> {
    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn indices(self) -> Indices {
        self.1.indices
    }

    #[inline(always)]
    fn whole(self) -> Option<(usize, Values<L, S>)> {
        match self.whole_steps() {
            0 => None,
            // SAFETY: a walk lies within its tile.
            steps => Some((steps, unsafe { L::load(self.0, self.1.values.data, None) })),
        }
    }

    #[inline(always)]
    fn fold<const WAYS: usize, A: Copy>(
        self,
        start: A,
        step: impl Fn(A, Values<L, S>, Live<Mask<L, S>>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        const { assert!(matches!(WAYS, 1 | 2 | 4)) };
        let Dense(simd, Walk { values, last_lanes, .. }, _) = self;
        let (mut source, mut left) = (values.data, self.whole_steps());
        macro_rules! advance {
            ($total:expr) => {{
                // SAFETY: a walk lies within its tile.
                $total = step($total, unsafe { L::load(simd, source, None) }, Live(None));
                source = source.wrapping_offset(values.stride);
                left -= 1;
            }};
        }
        macro_rules! join_ways {
            ($a:expr, $b:expr, $c:expr, $d:expr) => {
                if WAYS == 4 { join(join($a, $b), join($c, $d)) } else { join($a, $b) }
            };
        }
        let (mut joined, mut rest) = (None, start);
        if const { is_compact::<S>() } {
            let (mut ways, shared) = ([start; 5], if WAYS > 1 { left - left % WAYS } else { 0 });
            let steps = left;
            for at in 0..steps {
                let total = &mut ways[if at < shared { at % WAYS } else { 4 }];
                advance!(*total);
            }
            if shared > 0 {
                joined = Some(join_ways!(ways[0], ways[1], ways[2], ways[3]));
            }
            rest = ways[4];
        } else {
            if WAYS > 1 && left >= WAYS {
                let [mut a, mut b, mut c, mut d] = [start; 4];
                while left >= WAYS {
                    advance!(a);
                    advance!(b);
                    if WAYS == 4 {
                        advance!(c);
                        advance!(d);
                    }
                }
                joined = Some(join_ways!(a, b, c, d));
            }
            while WAYS == 1 && left > 0 {
                advance!(rest);
            }
            // Not a loop, which the compiler would unroll far beyond three rounds.
            if WAYS == 4 && left >= 2 {
                advance!(rest);
                advance!(rest);
            }
            if WAYS > 1 && left > 0 {
                advance!(rest);
            }
        }
        debug_assert_eq!(left, 0);
        if last_lanes < L::Lanes::LEN {
            let count = part(simd, source, L::SIZE * L::Lanes::LEN, values, last_lanes);
            // SAFETY: it reads the walk's last elements, or bytes before the rows' end.
            let last = unsafe { L::load(simd, source, count) };
            rest = step(rest, last, Live(Some(first_lanes(simd, last_lanes))));
        }
        match joined {
            Some(joined) => join(joined, rest),
            None => rest,
        }
    }
}

impl<S: Simd, L: Load> Run<S, L::Lanes> for Sparse<'_, S, L> {
    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn indices(self) -> Indices {
        self.1.indices
    }

    #[inline(always)]
    fn whole(self) -> Option<(usize, Values<L, S>)> {
        None
    }

    #[inline(always)]
    fn fold<const WAYS: usize, A: Copy>(
        self,
        start: A,
        step: impl Fn(A, Values<L, S>, Live<Mask<L, S>>) -> A,
        _: impl Fn(A, A) -> A,
    ) -> A {
        let Sparse(simd, Walk { values, mask, steps, lanes, last_lanes, .. }, settings, _) = self;
        let (mut total, mut source, mut flags) = (start, values.data, mask.data);
        macro_rules! advance {
            ($lanes:expr) => {{
                let count = part(simd, source, L::SIZE * L::Lanes::LEN, values, $lanes);
                // SAFETY: it reads the step's elements, or bytes before the rows' end.
                let loaded = unsafe { L::load(simd, source, count) };
                let mut live: Mask<L, S> = first_lanes(simd, $lanes);
                if !mask.data.is_null() {
                    // SAFETY: the mask has a byte for each element.
                    live &= unsafe { non_zero(simd, flags, mask, $lanes) };
                }
                if settings.skips {
                    live &= L::Lanes::admitted(loaded, settings);
                }
                total = step(total, loaded, Live(Some(live)));
            }};
        }
        let compact = const { is_compact::<S>() };
        for left in (usize::from(!compact)..steps).rev() {
            advance!(if compact && left == 0 { last_lanes } else { lanes });
            source = source.wrapping_offset(values.stride);
            flags = flags.wrapping_offset(mask.stride);
        }
        if const { !is_compact::<S>() } {
            advance!(last_lanes);
        }
        total
    }
}

/// Which of `count` bytes are not zero.
#[inline(always)]
unsafe fn non_zero<S: Simd, M: SimdMask<S>>(
    simd: S,
    bytes: *const u8,
    rows: Rows,
    count: usize,
) -> M {
    macro_rules! bits {
        ($vector:ident) => {{
            let count = part(simd, bytes, size_of::<$vector<S>>(), rows, count);
            // SAFETY: it reads the caller's bytes, or others before the rows' end.
            unsafe { read::<S, $vector<S>>(simd, bytes, count) }.simd_ne(0).to_bitmask()
        }};
    }
    let bits = match M::LEN {
        64 => bits!(u8x64),
        32 => bits!(u8x32),
        _ => bits!(u8x16),
    };
    M::from_bitmask(simd, bits)
}

/// The real (0) or the imaginary (1) parts of a complex run.
#[derive(Clone, Copy)]
pub struct Component<R, const PART: usize>(pub R);

impl<S: Simd, L: Lanes, R: Run<S, Complex<L>>, const PART: usize> Run<S, L> for Component<R, PART> {
    #[inline(always)]
    fn simd(self) -> S {
        self.0.simd()
    }

    #[inline(always)]
    fn indices(self) -> Indices {
        self.0.indices()
    }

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
