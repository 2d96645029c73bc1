//! Moves elements across the lanes of anything that is made of whole vectors.
//!
//! An element takes `width` bytes of each vector. The width is a constant after inlining.

use axiswise_simd::*;

/// Applies `shuffle` to each pair of corresponding vectors.
#[inline(always)]
fn each_vector<S: Simd, T: Copy>(
    _: S,
    mut a: T,
    b: T,
    shuffle: impl Fn(u8x64<S>, u8x64<S>) -> u8x64<S>,
) -> T {
    const { assert!(size_of::<T>().is_multiple_of(VECTOR_BYTES)) };
    let (ours, theirs) = ((&raw mut a).cast::<u8x64<S>>(), (&raw const b).cast::<u8x64<S>>());
    for field in 0..size_of::<T>() / VECTOR_BYTES {
        // SAFETY: values and carries are whole vectors, for which any bytes are valid.
        unsafe { ours.add(field).write(shuffle(ours.add(field).read(), theirs.add(field).read())) }
    }
    a
}

/// Moves `x` up by `bytes`, a power of two, and fills the gap from the top of `padding`.
#[inline(always)]
pub fn shifted<S: Simd, T: Copy>(simd: S, padding: T, x: T, bytes: usize) -> T {
    each_vector(
        simd,
        padding,
        x,
        #[inline(always)]
        |padding, x| match bytes {
            1 => padding.slide::<63>(x),
            2 => padding.slide::<62>(x),
            4 => padding.slide::<60>(x),
            8 => padding.slide::<56>(x),
            16 => padding.slide::<48>(x),
            _ => padding.slide::<32>(x),
        },
    )
}

/// The last element of `x`, in every place.
#[inline(always)]
pub fn last<S: Simd, T: Copy>(simd: S, x: T, width: usize) -> T {
    // Indexing the vector would take it through memory.
    let places = u64x8::splat(
        simd,
        match width {
            1 => 0x3F3F_3F3F_3F3F_3F3F,
            2 => 0x3F3E_3F3E_3F3E_3F3E,
            4 => 0x3F3E_3D3C_3F3E_3D3C,
            _ => 0x3F3E_3D3C_3B3A_3938,
        },
    );
    each_vector(
        simd,
        x,
        x,
        #[inline(always)]
        |x, _| {
            let blocks = u8x64::block_splat(x.split().1.split().1);
            match width {
                16 => blocks,
                _ if has_lane_masks(simd) => x.swizzle_dyn(places.to_bytes()),
                _ => blocks.swizzle_dyn_within_blocks(places.to_bytes() & 15),
            }
        },
    )
}

/// `x`, which has one element in every place. Where it takes several registers, only the upper
/// ones need then be computed.
#[inline(always)]
pub fn uniform<S: Simd, T: Copy>(simd: S, x: T) -> T {
    each_vector(
        simd,
        x,
        x,
        #[inline(always)]
        |x, _| if has_lane_masks(simd) { x } else { x.split().1.combine(x.split().1) },
    )
}

/// Combines each element with all before it, in as many rounds as the count has bits.
#[inline(always)]
pub fn prefixes<S: Simd, T: Copy>(
    simd: S,
    mut x: T,
    neutral: T,
    width: usize,
    combine: impl Fn(T, T) -> T,
) -> T {
    macro_rules! rounds {
        ($($bytes:literal)*) => {$(
            if $bytes >= width {
                x = combine(shifted(simd, neutral, x, $bytes), x);
            }
        )*};
    }
    rounds!(1 2 4 8 16);
    // The lower half is done, so where it is a register of its own it costs nothing more.
    let upper = combine(shifted(simd, neutral, x, 32), x);
    each_vector(
        simd,
        x,
        upper,
        #[inline(always)]
        |lower, upper| lower.split().0.combine(upper.split().1),
    )
}
