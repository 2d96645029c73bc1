//! The states of a run's folds.
//!
//! A fold has a *slot* for each row of a band, or for each vector of columns. Links join their values
//! into a slot's *part*. Before a part has been rounded too often, it is carried into the slot's totals.

use crate::Run;
use crate::float::{Element, Float, Totals};
use crate::fold::{Direction, Fold};
use crate::walk::Band;
use axiswise_simd::{prelude::*, *};
use std::{hint::black_box, marker::PhantomData};

/// Makes the states ready for a band.
pub struct Open<T>(PhantomData<T>);

impl<T: Element> Kernel for Open<T> {
    type Args = Band;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, band: &Band) {
        // SAFETY: the caller's promise.
        unsafe {
            States::<S, T::Vector<S>>::new(simd, band).open_band(band.top, band.bottom - band.top)
        }
    }
}

/// Where links find the parts of each fold: they lie as an operand's vectors do.
#[derive(Clone, Copy)]
pub struct Parts {
    origin: *mut u8,
    fold_bytes: usize,
    pub is_down: bool,
    pub overwrites: bool,
}

impl Parts {
    #[inline(always)]
    pub fn of(band: &Band) -> Parts {
        let is_down = band.direction == Direction::Down;
        let origin = band.states.wrapping_sub(if is_down { 0 } else { band.top * VECTOR_BYTES });
        Parts {
            origin,
            fold_bytes: 3 * VECTOR_BYTES * band.slots,
            is_down,
            overwrites: band.overwrites,
        }
    }

    #[inline(always)]
    pub fn of_fold(self, fold: u32) -> *mut u8 {
        self.origin.wrapping_add(fold as usize * self.fold_bytes)
    }

    #[inline(always)]
    pub fn strides(self, size: usize) -> [isize; 2] {
        if self.is_down { [0, size as isize] } else { [VECTOR_BYTES as isize, 0] }
    }
}

/// To call an unsafe method, the run meets its conditions and the slots are among its own.
pub struct States<'a, S, V> {
    simd: S,
    run: &'a Run,
    folds: &'a [Fold],
    start: *mut u8,
    slots: usize,
    direction: Direction,
    carries: bool,
    height: usize,
    vector: PhantomData<V>,
}

impl<'a, S: Simd, V: Float<S>> States<'a, S, V> {
    #[inline(always)]
    pub unsafe fn new(simd: S, band: &'a Band) -> Self {
        let Band { run, states: start, slots, direction, carries, height, .. } = *band;
        // SAFETY: the caller's promise.
        let (run, folds) = unsafe { (&*run, &*(*run).folds) };
        States { simd, run, folds, start, slots, direction, carries, height, vector: PhantomData }
    }

    #[inline(always)]
    pub fn state(&self, fold: usize) -> (*mut V, *mut Totals<S>) {
        let parts = self.start.cast::<V>().wrapping_add(3 * self.slots * fold);
        (parts, parts.wrapping_add(self.slots).cast())
    }

    /// Makes ready for the `height` rows from `top` on.
    #[inline(always)]
    unsafe fn open_band(&self, top: usize, height: usize) {
        let zero = V::splat(self.simd, Default::default());
        let (slots, kept) = match self.direction {
            Direction::Down => (self.slots, self.slots),
            Direction::Along => (height, (height + 3) & !3),
            Direction::Whole => (self.height, 1),
        };
        for (index, fold) in self.folds.iter().enumerate() {
            let ((parts, totals), adds) = (self.state(index), fold.statistic.adds());
            // SAFETY: the caller's promise, and slots come in fours.
            unsafe {
                if top == 0 || self.direction == Direction::Along {
                    fill(parts, slots, if adds { zero } else { V::least_key(self.simd) });
                    fill(totals.cast(), if adds && self.carries { 2 * kept } else { 0 }, zero);
                } else if adds && self.direction == Direction::Down {
                    for slot in 0..self.run.columns.div_ceil(V::LEN) {
                        *totals.add(slot) = carry_all(parts.add(slot), 1, *totals.add(slot));
                    }
                } else if adds {
                    *totals = carry_all(parts, slots, *totals);
                }
            }
        }
    }

    /// Carries the sums of one row of the band.
    #[inline(always)]
    pub unsafe fn carry_row(&self, slot: usize) {
        for (index, fold) in self.folds.iter().enumerate() {
            if fold.statistic.adds() {
                let (parts, totals) = self.state(index);
                // SAFETY: the caller's promise.
                unsafe {
                    let totals =
                        totals.add(if self.direction == Direction::Along { slot } else { 0 });
                    *totals = carry_all(parts.add(slot), 1, *totals);
                }
            }
        }
    }
}

/// Sets `count` vectors, rounded up to four.
#[inline(always)]
unsafe fn fill<V: Copy>(vectors: *mut V, count: usize, value: V) {
    let mut done = 0;
    while done < count {
        // SAFETY: the caller's promise.
        unsafe { vectors.add(done).cast::<[V; 4]>().write([value; 4]) };
        // So few are set that unrolling, or a call to `memset`, would cost more than it saves.
        done = black_box(done + 4);
    }
}

/// Adds `count` parts to `totals`, and zeroes them.
#[inline(always)]
pub unsafe fn carry_all<S: Simd, V: Float<S>>(
    parts: *mut V,
    count: usize,
    mut totals: Totals<S>,
) -> Totals<S> {
    for slot in 0..count {
        // SAFETY: the caller's promise.
        let part = unsafe { &mut *parts.add(slot) };
        totals = std::mem::replace(part, part.constant(0.0)).carry(totals);
    }
    totals
}
