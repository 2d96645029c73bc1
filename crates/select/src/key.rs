//! The two widths of key, and how a loop is compiled for both.

use crate::Keying;
use axiswise_simd::{Dispatch, Kernel, VECTOR_BYTES, prelude::*};
use axiswise_simd::{SimdIntElement, i32x16, i64x8, load, load_first};
use std::marker::PhantomData;

/// `i32` or `i64`.
pub trait Key: SimdIntElement + Into<i64> + 'static {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;
    /// The part of a vector that one register holds.
    type Register<S: Simd>: SimdInt<S, Element = Self>;
    const LANES: usize = VECTOR_BYTES / size_of::<Self>();
    const SIGN_BIT: u32 = 8 * size_of::<Self>() as u32 - 1;
    const LOWEST: Self;
    const HIGHEST: Self;

    /// The low bits of `value`.
    fn wrap(value: i64) -> Self;

    #[inline(always)]
    fn splat<S: Simd>(simd: S, value: i64) -> Self::Vector<S> {
        SimdBase::splat(simd, Self::wrap(value))
    }

    /// Loads as many of `count` keys as fit a vector, and zeroes the other lanes.
    #[inline(always)]
    unsafe fn load_some<S: Simd>(simd: S, source: *const Self, count: usize) -> Self::Vector<S> {
        // SAFETY: the caller's `count` keys are readable.
        unsafe { load_first(simd, source.cast(), count.min(Self::LANES)) }
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, source: *const Self) -> Self::Vector<S> {
        // SAFETY: the caller's vector is readable.
        unsafe { load(simd, source.cast()) }
    }

    /// Writes the `chosen` lanes, followed by junk up to a whole vector, and counts them.
    #[inline(always)]
    unsafe fn pack<S: Simd>(
        target: *mut Self,
        vector: Self::Vector<S>,
        chosen: Mask<S, Self>,
    ) -> usize {
        // SAFETY: the caller's vector is writable.
        unsafe { crate::packing::pack(target.cast(), vector, chosen) }
    }
}

pub type Mask<S, K> = <<K as Key>::Vector<S> as SimdBase<S>>::Mask;

macro_rules! keys {
    ($($key:ident $vector:ident $register:ident),*) => {$(
        impl Key for $key {
            type Vector<S: Simd> = $vector<S>;
            type Register<S: Simd> = S::$register;
            const LOWEST: $key = $key::MIN;
            const HIGHEST: $key = $key::MAX;

            #[inline(always)]
            fn wrap(value: i64) -> $key {
                value as $key
            }
        }
    )*};
}

keys!(i32 i32x16 i32s, i64 i64x8 i64s);

/// Runs `$body` on each vector of `$count` keys at `$source`, with a mask of the lanes that exist.
/// The body is compiled twice, so that whole vectors pay nothing for the last one.
macro_rules! each_vector {
    ($simd:ident, $source:expr, $count:expr, |$at:ident, $vector:ident, $live:ident| $body:block) => {{
        let (source, count): (*const K, usize) = ($source, $count);
        let mut $at = 0;
        while $at + K::LANES <= count {
            let $vector = K::load($simd, source.wrapping_add($at));
            let $live = <$crate::key::Mask<S, K> as SimdMask<S>>::splat($simd, true);
            $body
            $at += K::LANES;
        }
        if $at < count {
            let $vector = K::load_some($simd, source.wrapping_add($at), count - $at);
            let $live: $crate::key::Mask<S, K> = axiswise_simd::first_lanes($simd, count - $at);
            $body
        }
    }};
}

pub(crate) use each_vector;

/// A loop over keys of either width, with its arguments and results.
pub trait Job {
    /// Implementations are `#[inline(always)]`.
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying);
}

struct AtWidth<J, K>(PhantomData<(J, K)>);

impl<J: Job, K: Key> Kernel for AtWidth<J, K> {
    type Args = (*mut J, *const Keying);

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &(job, keying): &Self::Args) {
        // SAFETY: `Keying::run` makes the pointers from references.
        unsafe { (*job).run::<S, K>(simd, &*keying) }
    }
}

impl Keying {
    /// Runs `job`, whose pointers are valid, and hands it back with its results.
    #[inline(always)]
    pub(crate) unsafe fn run<J: Job>(&self, mut job: J) -> J {
        let args = (&raw mut job, &raw const *self);
        // SAFETY: the caller's promise, and a `Keying` holds an available instruction set.
        unsafe {
            match self.size() {
                4 => const { Dispatch::of::<AtWidth<J, i32>>() }.call(self.isa, &args),
                _ => const { Dispatch::of::<AtWidth<J, i64>>() }.call(self.isa, &args),
            }
        }
        job
    }
}
