//! Counting elements between edges.
//!
//! An element's slot is its bin plus 1. Slot 0 takes NaN and whatever is below the first edge, and
//! the last slot whatever is above the last.

use axiswise_dtype::DType;
use axiswise_simd::{Dispatch, Isa, Kernel, SimdFloatElement, f32x16, f64x8, prelude::*};
use axiswise_simd::{first_lanes, load_first, store};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// The elements whose slots are worked out before any is counted.
const BLOCK: usize = 512;
/// Neighbours count into different copies of a slot, so that equal ones do not wait for each other.
const COPIES: usize = 4;
/// Positions are clamped this far outside the outer edges, and must be less doubtful than that.
const BEYOND: f64 = 0.25;

/// The bins of a histogram, ready to count into.
pub struct Binning<'a> {
    isa: Isa,
    dtype: DType,
    edges: &'a [f64],
    copies: usize,
}

impl<'a> Binning<'a> {
    /// For about `count` elements of `dtype`, and two or more ascending `edges`. The last bin is
    /// closed.
    #[inline]
    pub fn new(isa: Isa, dtype: DType, count: usize, edges: &'a [f64]) -> Self {
        assert!(edges.len() >= 2);
        let copies = if edges.len() <= 1025 && count > 16 * edges.len() { COPIES } else { 1 };
        Binning { isa, dtype: dtype.promote(DType::F32), edges, copies }
    }

    /// The dtype that [`count`](Self::count) reads.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of a table of tallies.
    #[inline]
    pub fn table_len(&self) -> usize {
        (self.edges.len() + 1) * self.copies
    }

    /// Adds `count` elements to the tallies in `table`. `doubt` starts as `None`, and keeps what
    /// the first call learns about the edges.
    ///
    /// # Safety
    /// The CPU has the instruction set, and the elements are readable, at any alignment.
    pub unsafe fn count(
        &self,
        source: *const u8,
        count: usize,
        table: &mut [u64],
        doubt: &mut Option<f64>,
    ) {
        assert_eq!(table.len(), self.table_len());
        let (start, slots) = (table.as_mut_ptr(), self.edges.len() + 1);
        let tables = std::array::from_fn(|i| start.wrapping_add((i & (self.copies - 1)) * slots));
        let job = Count { source, count, edges: self.edges, tables, doubt };
        // SAFETY: the caller's promise.
        unsafe {
            match self.dtype {
                DType::F32 => const { Dispatch::of::<Counter<f32>>() }.call(self.isa, &job),
                _ => const { Dispatch::of::<Counter<f64>>() }.call(self.isa, &job),
            }
        }
    }

    /// Adds the tallies in `table` to the bins' `counts`.
    pub fn total(&self, table: &[u64], counts: &mut [u64]) {
        for copy in 0..self.copies {
            let tallies = &table[copy * (self.edges.len() + 1) + 1..];
            counts.iter_mut().zip(tallies).for_each(|(count, tally)| *count += tally);
        }
    }
}

trait Float: SimdFloatElement<Bits: Into<u64>> + Into<f64> {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    /// Adding this rounds a small value to an integer, and leaves that in the sum's low bits.
    const ROUNDER: Self;

    fn nearest(value: f64) -> Self;
}

macro_rules! floats {
    ($($float:ident $vector:ident),*) => {$(
        impl Float for $float {
            type Vector<S: Simd> = $vector<S>;
            const ROUNDER: $float = 1.5 / $float::EPSILON;

            #[inline(always)]
            fn nearest(value: f64) -> $float {
                value as $float
            }
        }
    )*};
}

floats!(f32 f32x16, f64 f64x8);

struct Count {
    source: *const u8,
    count: usize,
    edges: *const [f64],
    tables: [*mut u64; COPIES],
    doubt: *mut Option<f64>,
}

/// Places each element on a scale where evenly spaced edges are near the integers.
///
/// The scale never falls, so an element that is further from an integer than any edge is, the
/// `doubt`, lies on that side of its edge. Only the others are compared with it.
struct Counter<F>(PhantomData<F>);

impl<F: Float> Kernel for Counter<F> {
    type Args = Count;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &Count { source, count, edges, tables, doubt }: &Count) {
        // SAFETY: `Binning::count` makes these from references.
        let (edges, doubt, source) = unsafe { (&*edges, &mut *doubt, source.cast::<F>()) };
        let (bins, lanes) = (edges.len() - 1, F::Vector::<S>::LEN);
        let (origin, scale) =
            (F::nearest(edges[0]), F::nearest(bins as f64 / (edges[bins] - edges[0])));
        let doubt = match *doubt {
            Some(known) => known,
            None => *doubt.insert(greatest_drift(edges, origin, scale)),
        };
        if doubt.is_nan() || doubt >= BEYOND || bins >= 1 << 21 {
            // SAFETY: the promise made to `Binning::count`.
            return unsafe { search(source, count, edges, tables[0]) };
        }
        let splat = |value| F::Vector::<S>::splat(simd, value);
        let [lowest, highest, doubt] =
            [-BEYOND, bins as f64 + BEYOND, doubt].map(F::nearest).map(splat);
        let (rounder, zero) = (splat(F::ROUNDER), splat(F::default()));
        let mut slots = MaybeUninit::<[F::Bits; BLOCK]>::uninit();
        let mut nearby = MaybeUninit::<[F::Bits; BLOCK]>::uninit();
        let mut doubtful = MaybeUninit::<[F; BLOCK]>::uninit();
        let [slots, nearby] = [slots.as_mut_ptr().cast::<F::Bits>(), nearby.as_mut_ptr().cast()];
        let doubtful = doubtful.as_mut_ptr().cast::<F>();
        for start in (0..count.div_ceil(BLOCK)).map(|block| block * BLOCK) {
            let (len, mut doubts) = (BLOCK.min(count - start), 0);
            // SAFETY: the arrays hold a block, and positions are clamped to the edges.
            unsafe {
                for at in (0..len.div_ceil(lanes)).map(|vector| vector * lanes) {
                    let live = lanes.min(len - at);
                    let x: F::Vector<S> = load_first(simd, source.add(start + at).cast(), live);
                    let position = (x - origin) * scale;
                    let position = position.simd_gt(lowest).select(position.min(highest), lowest);
                    let edge = position + rounder;
                    let offset = position - (edge - rounder);
                    let unsure = offset.abs().simd_le(doubt) & first_lanes(simd, live);
                    let slot = offset.simd_gt(zero).select(edge + F::from(1u8), edge);
                    store(
                        slots.add(at).cast(),
                        unsure.select(rounder, slot).to_bits() - rounder.to_bits(),
                    );
                    store(
                        nearby.add(doubts).cast(),
                        (edge.to_bits() - rounder.to_bits()).compress(unsure),
                    );
                    store(doubtful.add(doubts).cast(), x.compress(unsure));
                    doubts += unsure.to_bitmask().count_ones() as usize;
                }
                let index =
                    |array: *mut F::Bits, i: usize| Into::<u64>::into(*array.add(i)) as usize;
                for i in (0..len / COPIES).map(|run| run * COPIES) {
                    for (copy, table) in tables.iter().enumerate() {
                        *table.add(index(slots, i + copy)) += 1;
                    }
                }
                for i in len - len % COPIES..len {
                    *tables[0].add(index(slots, i)) += 1;
                }
                for i in 0..doubts {
                    let (x, edge): (f64, _) = ((*doubtful.add(i)).into(), index(nearby, i));
                    let at = *edges.get_unchecked(edge);
                    *tables[i % COPIES]
                        .add(edge + usize::from((x > at) | (x == at) & (edge < bins))) += 1;
                }
            }
        }
    }
}

/// How far the scale puts any edge from its number. It is NaN if any position is.
#[inline(always)]
fn greatest_drift<F: Float>(edges: &[f64], origin: F, scale: F) -> f64 {
    let mut greatest = 0;
    for (number, &edge) in edges.iter().enumerate() {
        let position: f64 = ((F::nearest(edge) - origin) * scale).into();
        greatest = greatest.max((position - f64::from(number as i32)).abs().to_bits());
    }
    f64::from_bits(greatest)
}

/// Counts between edges of any spacing.
#[inline(never)]
unsafe fn search<F: Float>(source: *const F, count: usize, edges: &[f64], table: *mut u64) {
    let (&last, lower) = edges.split_last().expect("there are two edges");
    for i in 0..count {
        // SAFETY: the caller's elements are readable, and the table has each slot.
        unsafe {
            let x: f64 = source.add(i).read_unaligned().into();
            *table.add(lower.partition_point(|&edge| edge <= x) + usize::from(x > last)) += 1;
        }
    }
}
