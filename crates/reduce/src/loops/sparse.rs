//! The run of a tile with a mask, with skipped values, or with too few columns.

use super::run::{Indices, Live, Mask, Run, Values, Walk, part};
use super::{Lanes, Load, load_lanes};
use crate::{Rows, reducer::Settings};
use axiswise_simd::*;
use std::{marker::PhantomData, mem::transmute_copy};

/// A run any of whose lanes may be absent.
pub(super) struct Sparse<'a, S, L>(pub S, pub Walk, pub &'a Settings, pub PhantomData<L>);

impl<S: Copy, L> Copy for Sparse<'_, S, L> {}
impl<S: Copy, L> Clone for Sparse<'_, S, L> {
    fn clone(&self) -> Self {
        *self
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
        let mask = if mask.data.is_null() { ALL_PRESENT } else { mask };
        let (mut total, mut source, mut flags) = (start, values.data, mask.data);
        macro_rules! advance {
            ($lanes:expr) => {{
                let count = part(simd, source, L::SIZE * L::Lanes::LEN, values, $lanes);
                // SAFETY: it reads the step's elements, or bytes before the rows' end.
                let loaded = unsafe { load_lanes::<S, L>(simd, source, count) };
                // SAFETY: the mask has a byte for each element.
                let mut live: Mask<L, S> = unsafe { non_zero(simd, flags, mask, $lanes) };
                if settings.skips {
                    live &= L::Lanes::admitted(loaded, settings);
                }
                total = step(total, loaded, Live(Some(live)));
            }};
        }
        let compact = const { is_compact::<S>() };
        for left in (usize::from(!compact)..steps).rev() {
            self.1.prefetch::<L>(source, 1);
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

/// The mask of a tile that has none.
const ALL_PRESENT: Rows = {
    let bytes = [1u8; VECTOR_BYTES].as_ptr_range();
    Rows { data: bytes.start, stride: 0, end: bytes.end }
};

/// Which of `count` bytes are not zero. The lanes beyond them are not.
#[inline(always)]
unsafe fn non_zero<S: Simd, M: SimdMask<S>>(
    simd: S,
    bytes: *const u8,
    rows: Rows,
    count: usize,
) -> M {
    macro_rules! lanes {
        ($vector:ident, |$flags:ident| $widened:expr) => {{
            let part = part(simd, bytes, size_of::<$vector<S>>(), rows, count);
            // SAFETY: it reads the caller's bytes, or others before the rows' end.
            let $flags = unsafe { read::<S, $vector<S>>(simd, bytes, part) };
            if const { register_bytes::<S>() == VECTOR_BYTES } {
                return M::from_bitmask(simd, $flags.simd_ne(0).to_bitmask());
            }
            // SAFETY: it is that mask.
            !unsafe { transmute_copy::<_, M>(&$widened.simd_eq(0)) }
                & first_lanes::<S, M>(simd, count)
        }};
    }
    match const { M::LEN } {
        64 => lanes!(u8x64, |flags| flags),
        32 => lanes!(u8x32, |flags| flags.extend()),
        16 => lanes!(u8x16, |flags| flags.extend().extend()),
        _ => lanes!(u8x16, |flags| flags.extend().extend().split().0.extend()),
    }
}
