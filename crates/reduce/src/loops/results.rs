//! Writes states out as results.

use super::{Lanes, State};
use crate::reducer::{Finish, Form, Settings};
use axiswise_simd::*;
use std::marker::PhantomData;

pub struct Write<T>(PhantomData<T>);

impl<T: State> Kernel for Write<T> {
    type Args = (*const Finish, *const Settings);

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, args: &Self::Args) {
        // SAFETY: `Reducer::finish` made both from references.
        let (finish, settings) = unsafe { (*args.0, *args.1) };
        let reciprocal = if settings.divides { 1.0 / finish.length } else { 1.0 };
        let lanes = T::Lanes::LEN;
        for at in 0..finish.count.div_ceil(lanes) {
            let (first, count) = (at * lanes, lanes.min(finish.count - at * lanes));
            // SAFETY: there is a lane for each result.
            let state = unsafe { finish.states.cast::<T::Of<S>>().add(at).read() };
            let (finish, settings) = (&finish, &settings);
            T::finish(state, Results { simd, settings, finish, reciprocal, first, count });
        }
    }
}

/// The place of one state's results.
#[derive(Clone, Copy)]
pub struct Results<'a, S> {
    pub simd: S,
    pub settings: &'a Settings,
    finish: &'a Finish,
    reciprocal: f64,
    first: usize,
    count: usize,
}

impl<S: Simd> Results<'_, S> {
    #[inline(always)]
    pub fn correction(self) -> f64 {
        self.finish.correction
    }

    /// Turns totals into means, if the reduction is one.
    #[inline(always)]
    pub fn divide(self, totals: f64x8<S>) -> f64x8<S> {
        let Finish { length, lengths, .. } = *self.finish;
        if !self.settings.divides {
            totals
        } else if !lengths.is_null() {
            // SAFETY: there is a length for each result.
            totals
                / unsafe {
                    load_first::<S, f64x8<S>>(self.simd, lengths.add(self.first).cast(), self.count)
                }
        } else if self.settings.form == Form::Single {
            totals * self.reciprocal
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
            match self.count == V::LEN {
                true => store(target, lanes),
                false => store_first(target, lanes, self.count),
            }
        }
    }

    /// Writes a `bool` for each bit.
    #[inline(always)]
    pub fn write_truths(self, bits: u64) {
        let [no, yes] = [u8x64::splat(self.simd, 0), u8x64::splat(self.simd, 1)];
        self.write(mask8x64::from_bitmask(self.simd, bits).select(yes, no));
    }

    #[inline(always)]
    pub fn write_real(self, values: f64x8<S>) {
        match self.settings.form {
            Form::Single => self.write(f32x8::shorten(values)),
            _ => self.write(values),
        }
    }

    #[inline(always)]
    pub fn write_complex(self, [re, im]: [f64x8<S>; 2]) {
        let (low, high) = re.interleave(im);
        let (first, count) = (2 * self.first, 2 * self.count);
        Results { first, count: count.min(8), ..self }.write_real(low);
        if count > 8 {
            Results { first: first + 8, count: count - 8, ..self }.write_real(high);
        }
    }
}
