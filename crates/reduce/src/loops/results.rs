//! Writes states out as results.

use super::{Lanes, Of, State};
use crate::Finish;
use crate::reducer::{Form, Settings};
use axiswise_simd::*;
use std::{marker::PhantomData, mem::transmute_copy};

pub struct Write<T>(PhantomData<T>);

impl<T: State> Kernel for Write<T> {
    type Args = (*const Finish, *const Settings);

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, args: &Self::Args) {
        // SAFETY: `Reducer::finish` made both from references.
        let (finish, settings) = unsafe { (*args.0, *args.1) };
        let lanes = T::Lanes::LEN;
        for at in 0..finish.count.div_ceil(lanes) {
            let (first, count) = (at * lanes, lanes.min(finish.count - at * lanes));
            // SAFETY: there is a lane for each result.
            let state = unsafe { finish.states.cast::<T::Of<S>>().add(at).read() };
            T::finish(state, Results::new(simd, &settings, &finish, first, count));
        }
    }
}

/// The place of one state's results.
#[derive(Clone, Copy)]
pub struct Results<'a, S: Simd> {
    pub simd: S,
    pub settings: &'a Settings,
    finish: &'a Finish,
    first: usize,
    count: usize,
    lengths: Option<f64x8<S>>,
}

impl<'a, S: Simd> Results<'a, S> {
    /// For `count` results from number `first` on.
    #[inline(always)]
    pub fn new(
        simd: S,
        settings: &'a Settings,
        finish: &'a Finish,
        first: usize,
        count: usize,
    ) -> Self {
        Results { simd, settings, finish, first, count, lengths: None }
    }

    /// The same, for means whose states know their own lengths.
    #[inline(always)]
    pub fn with_lengths(self, lengths: f64x8<S>) -> Self {
        Results { lengths: Some(lengths), ..self }
    }

    #[inline(always)]
    pub fn length(self) -> f64 {
        self.finish.length
    }

    /// Whether `mask` holds in the lane of every result.
    #[inline(always)]
    pub fn all<M: SimdMask<S>>(self, mask: M) -> bool {
        !mask.to_bitmask() & (u64::MAX >> (64 - self.count)) == 0
    }

    /// Calls `write` for each eight of the results of a vector of `L`.
    #[inline(always)]
    pub fn each_part<L: Lanes>(self, write: impl Fn(usize, Self)) {
        write(0, Results { count: self.count.min(8), ..self });
        if L::LEN > 8 && self.count > 8 {
            write(1, Results { first: self.first + 8, count: self.count - 8, ..self });
        }
    }

    #[inline(always)]
    pub fn correction(self) -> f64 {
        self.finish.correction
    }

    /// The variances, given the squares of the `counts` times the plain ones.
    #[inline(always)]
    pub fn per_freedom(self, spreads: f64x8<S>, counts: f64x8<S>) -> f64x8<S> {
        let freedom = counts - self.correction();
        spreads / (counts * freedom.simd_gt(0.0).select(freedom, f64x8::splat(self.simd, f64::NAN)))
    }

    /// Turns totals into means, if the reduction is one.
    #[inline(always)]
    pub fn divide(self, totals: f64x8<S>) -> f64x8<S> {
        let Finish { length, lengths, .. } = *self.finish;
        if !self.settings.divides {
            totals
        } else if let Some(lengths) = self.lengths {
            totals / lengths
        } else if !lengths.is_null() {
            // SAFETY: there is a length for each result.
            totals
                / unsafe {
                    load_first::<S, f64x8<S>>(self.simd, lengths.add(self.first).cast(), self.count)
                }
        } else if self.settings.form == Form::Single {
            totals * (1.0 / length)
        } else {
            totals / length
        }
    }

    /// Writes lanes that have the output's dtype.
    #[inline(always)]
    pub fn write<V: SimdBase<S>>(self, lanes: V) {
        // SAFETY: the target has an element for each result.
        unsafe {
            let target = self.finish.target.add(self.first * size_of::<V::Element>());
            store_first(target, lanes, self.count)
        }
    }

    /// Writes a `bool` for each lane.
    #[inline(always)]
    pub fn write_truths<M: SimdMask<S>>(self, truths: M) {
        macro_rules! write_from {
            ($mask:expr, $bytes:ident) => {
                self.write($mask.select($bytes::splat(self.simd, 1), $bytes::splat(self.simd, 0)))
            };
        }
        match const { M::LEN } {
            // SAFETY: it is that mask.
            64 => write_from!(unsafe { transmute_copy::<M, mask8x64<S>>(&truths) }, u8x64),
            32 => write_from!(mask8x32::from_bitmask(self.simd, truths.to_bitmask()), u8x32),
            _ => write_from!(mask8x16::from_bitmask(self.simd, truths.to_bitmask()), u8x16),
        }
    }

    #[inline(always)]
    pub fn write_real(self, values: f64x8<S>) {
        match self.settings.form {
            Form::Single => self.write(f32x8::shorten(values)),
            _ => self.write(values),
        }
    }

    /// Writes `squares`, or their roots if the reduction takes them.
    #[inline(always)]
    pub fn write_root(self, squares: f64x8<S>) {
        self.write_real(if self.settings.roots { squares.sqrt() } else { squares });
    }

    #[inline(always)]
    pub fn write_complex(self, [re, im]: [f64x8<S>; 2]) {
        let (low, high) = re.interleave(im);
        Results { first: 2 * self.first, count: 2 * self.count, ..self }.each_part::<Of<f32>>(
            #[inline(always)]
            |part, results| results.write_real([low, high][part]),
        );
    }
}
