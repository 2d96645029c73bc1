//! Joins the lanes of accumulators with each other, several rows at a time.

use super::{Vectors, apply};
use axiswise_simd::*;

/// Halves the lanes of each of `count` accumulators `rounds` times, packs them in place, and gives
/// the first. Each round joins neighbouring lanes and packs two accumulators into one, so that each
/// costs about one join, not one for each halving.
///
/// # Safety
/// There are that many accumulators, at least one, and they are whole vectors with lanes of `W`.
#[inline(always)]
pub unsafe fn fold_lanes<S: Simd, W: Vectors, A: Copy>(
    all: *mut A,
    mut count: usize,
    mut rounds: u32,
    join: impl Fn(A, A) -> A,
) -> A {
    let join = &join;
    // SAFETY: every index is below the count.
    unsafe {
        while count > 1 && rounds > 0 {
            let mut at = 0;
            while at < count {
                let (a, b) = (all.add(at), all.add((at + 1).min(count - 1)));
                all.add(at / 2).write(join_neighbours::<S, W, A>(a.read(), b.read(), join));
                at = opaque(at + 2);
            }
            (count, rounds) = (count.div_ceil(2), opaque(rounds as usize - 1) as u32);
        }
        let mut first = all.read();
        while rounds > 0 {
            first = join_neighbours::<S, W, A>(first, first, join);
            rounds = opaque(rounds as usize - 1) as u32;
        }
        first
    }
}

/// The joined pairs of `a`'s lanes, then those of `b`'s.
#[inline(always)]
pub fn join_neighbours<S: Simd, W: Vectors, A: Copy>(a: A, b: A, join: &impl Fn(A, A) -> A) -> A {
    join_pieces::<S, W::Ints<S>, Neighbours, A>(a, b, join)
}

/// The joined halves of `a`, then those of `b`. Moving halves or quarters costs little or nothing
/// where a vector is several registers.
#[inline(always)]
pub fn join_halves<S: Simd, A: Copy>(a: A, b: A, join: &impl Fn(A, A) -> A) -> A {
    join_pieces::<S, u64x8<S>, Halves, A>(a, b, join)
}

/// The joined pairs of `a`'s quarters, then those of `b`'s.
#[inline(always)]
pub fn join_quarters<S: Simd, A: Copy>(a: A, b: A, join: &impl Fn(A, A) -> A) -> A {
    join_pieces::<S, u64x8<S>, Quarters, A>(a, b, join)
}

/// Deals the pieces of two vectors out in turn: the even ones of both, and the odd ones.
trait Pieces<S: Simd, V> {
    fn deal(a: V, b: V) -> (V, V);
}

struct Neighbours;
struct Quarters;
struct Halves;

impl<S: Simd, V: SimdBase<S>> Pieces<S, V> for Neighbours {
    #[inline(always)]
    fn deal(a: V, b: V) -> (V, V) {
        a.deinterleave(b)
    }
}

impl<S: Simd> Pieces<S, u64x8<S>> for Quarters {
    #[inline(always)]
    fn deal(low: u64x8<S>, high: u64x8<S>) -> (u64x8<S>, u64x8<S>) {
        let ((a, b), (c, d)) = (low.split(), high.split());
        let (a, b, c, d) = (a.split(), b.split(), c.split(), d.split());
        (a.0.combine(b.0).combine(c.0.combine(d.0)), a.1.combine(b.1).combine(c.1.combine(d.1)))
    }
}

impl<S: Simd> Pieces<S, u64x8<S>> for Halves {
    #[inline(always)]
    fn deal(a: u64x8<S>, b: u64x8<S>) -> (u64x8<S>, u64x8<S>) {
        let (a, b) = (a.split(), b.split());
        (a.0.combine(b.0), a.1.combine(b.1))
    }
}

/// Joins the even pieces of each vector `V` of `a` and `b` with the odd ones.
#[inline(always)]
fn join_pieces<S: Simd, V: Copy, P: Pieces<S, V>, A: Copy>(
    mut a: A,
    mut b: A,
    join: &impl Fn(A, A) -> A,
) -> A {
    #[inline(never)]
    fn apart<S: Simd, V, P: Pieces<S, V>>(a: V, b: V) -> (V, V) {
        P::deal(a, b)
    }
    const { assert!(size_of::<A>().is_multiple_of(size_of::<V>())) };
    let (firsts, seconds) = ((&raw mut a).cast::<V>(), (&raw mut b).cast::<V>());
    for field in 0..size_of::<A>() / size_of::<V>() {
        // SAFETY: an accumulator is whole vectors.
        let (a, b) = unsafe { (&mut *firsts.add(field), &mut *seconds.add(field)) };
        (*a, *b) =
            if const { is_compact::<S>() } { apart::<S, V, P>(*a, *b) } else { P::deal(*a, *b) };
    }
    apply::<S, _, _, _>(join, a, b)
}
