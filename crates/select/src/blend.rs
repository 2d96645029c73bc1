//! Interpolation between neighbouring order statistics.

use crate::Keying;
use crate::key::{Job, Key};
use axiswise_dtype::DType;
use axiswise_simd::{Extend, f32x8, f64x8, load_first, prelude::*, store_first};

impl Keying {
    /// Writes the values that lie `fractions` of the way from one array of keys to the other, as
    /// `f32` or `f64`. A fraction is 0 only where the keys are equal.
    ///
    /// # Safety
    /// Each array holds `count` values.
    pub unsafe fn blend(
        &self,
        keys: [*mut u8; 2],
        fractions: *const f64,
        count: usize,
        target: *mut u8,
        dtype: DType,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.run(Blend { keys, fractions, count, target, dtype }) };
    }
}

struct Blend {
    keys: [*mut u8; 2],
    fractions: *const f64,
    count: usize,
    target: *mut u8,
    dtype: DType,
}

impl Job for Blend {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let Blend { keys: [lower, upper], fractions, count, target, dtype } = *self;
        let (coder, elements) = (keying.coder::<S, K>(simd), keying.dtype());
        for at in (0..count.div_ceil(8)).map(|vector| vector * 8) {
            let lanes = (count - at).min(8);
            // SAFETY: the lanes lie within `count`.
            unsafe {
                let a = coder.elements(K::load_some(simd, lower.cast::<K>().add(at), lanes));
                let b = coder.elements(K::load_some(simd, upper.cast::<K>().add(at), lanes));
                let (a, b) = (first_eight::<S, K>(a, elements), first_eight::<S, K>(b, elements));
                let values = between(a, b, load_first(simd, fractions.add(at).cast(), lanes));
                match dtype {
                    DType::F32 => store_first(target.add(4 * at), f32x8::shorten(values), lanes),
                    _ => store_first(target.add(8 * at), values, lanes),
                }
            }
        }
    }
}

/// The nearest `f64` to each of the first elements.
#[inline(always)]
fn first_eight<S: Simd, K: Key>(elements: K::Vector<S>, dtype: DType) -> f64x8<S> {
    macro_rules! each {
        (|$bits:ident| $value:expr) => {{
            let mut values = [0.0; 8];
            for (value, &element) in values.iter_mut().zip(elements.as_slice()) {
                let $bits: i64 = element.into();
                *value = $value;
            }
            f64x8::simd_from(elements.token(), values)
        }};
    }
    match (size_of::<K>(), dtype) {
        (4, DType::F32) => each!(|bits| f32::from_bits(bits as u32).into()),
        (4, DType::U32) => each!(|bits| (bits as u32).into()),
        (8, DType::F64) => each!(|bits| f64::from_bits(bits as u64)),
        (8, DType::U64) => each!(|bits| bits as u64 as f64),
        _ => each!(|bits| bits as f64),
    }
}

#[inline(always)]
fn between<S: Simd>(a: f64x8<S>, b: f64x8<S>, t: f64x8<S>) -> f64x8<S> {
    let (gap, rest) = (b - a, -t + 1.0);
    // Stepping from the nearer end keeps the result between them. A midpoint rounds only once.
    let stepped = t.simd_lt(0.5).select(a + gap * t, b - gap * rest);
    let result = t.simd_eq(0.5).select((a + b) * 0.5, stepped);
    // Weighting neither overflows, nor makes NaN of one infinite end.
    a.simd_eq(b).select(a, result.is_finite().select(result, a * rest + b * t))
}
