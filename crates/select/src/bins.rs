//! Counting elements between edges.
//!
//! An element's slot is the number of thresholds that it reaches: slot 0 takes NaN and whatever is
//! below the first edge, and the last slot whatever is above the last.

use axiswise_dtype::DType;
use axiswise_simd::{Dispatch, Isa, Kernel, SimdFloatElement, prelude::*};
use std::collections::TryReserveError;
use std::marker::PhantomData;

/// The elements whose nearest edges are found together.
const BLOCK: usize = 256;
/// Neighbours count into different copies of a slot, so that equal ones do not wait for each other.
const COPIES: usize = 4;
/// Up to here the bits of an `f32` can number the edges.
const MOST_EVEN_BINS: usize = 1 << 21;

/// The bins of a histogram, ready to count into.
pub struct Binning {
    isa: Isa,
    bins: usize,
    copies: usize,
    thresholds: Thresholds,
}

enum Thresholds {
    Single(Ruler<f32>),
    Double(Ruler<f64>),
}

impl Binning {
    /// For about `count` elements of `dtype`, and two or more ascending `edges`. The last bin is
    /// closed.
    pub fn new(
        isa: Isa,
        dtype: DType,
        count: usize,
        edges: &[f64],
    ) -> Result<Binning, TryReserveError> {
        let thresholds = match dtype.promote(DType::F32) {
            DType::F32 => Thresholds::Single(Ruler::new(edges)?),
            _ => Thresholds::Double(Ruler::new(edges)?),
        };
        let bins = edges.len() - 1;
        let copies = if bins <= 1024 && count > 16 * bins { COPIES } else { 1 };
        Ok(Binning { isa, bins, copies, thresholds })
    }

    /// The dtype that [`count`](Self::count) reads.
    pub fn dtype(&self) -> DType {
        match self.thresholds {
            Thresholds::Single(_) => DType::F32,
            Thresholds::Double(_) => DType::F64,
        }
    }

    /// The length of a table of tallies.
    pub fn table_len(&self) -> usize {
        (self.bins + 2) * self.copies
    }

    /// Adds `count` elements to the tallies in `table`.
    ///
    /// # Safety
    /// The CPU has the instruction set, and the elements are readable, at any alignment.
    pub unsafe fn count(&self, source: *const u8, count: usize, table: &mut [u64]) {
        assert_eq!(table.len(), self.table_len());
        let start = table.as_mut_ptr();
        let tables = std::array::from_fn(|i| start.wrapping_add(i % self.copies * (self.bins + 2)));
        // SAFETY: the caller's promise.
        unsafe {
            match &self.thresholds {
                Thresholds::Single(ruler) => ruler.count(self.isa, source, count, tables),
                Thresholds::Double(ruler) => ruler.count(self.isa, source, count, tables),
            }
        }
    }

    /// Adds the tallies in `table`, each `repeats` times, to the bins' `counts`.
    pub fn total(&self, table: &[u64], repeats: u64, counts: &mut [u64]) {
        for copy in table.chunks(self.bins + 2) {
            counts.iter_mut().zip(&copy[1..]).for_each(|(count, tally)| *count += tally * repeats);
        }
    }
}

trait Float: SimdFloatElement {
    fn nearest(value: f64) -> Self;
    fn widen(self) -> f64;
    fn successor(self) -> Self;
    /// The nearest integer to a value from 0 to [`MOST_EVEN_BINS`].
    fn round_small(self) -> u32;
}

macro_rules! floats {
    ($($float:ident),*) => {$(
        impl Float for $float {
            fn nearest(value: f64) -> $float {
                value as $float
            }

            fn widen(self) -> f64 {
                self.into()
            }

            fn successor(self) -> $float {
                self.next_up()
            }

            #[inline(always)]
            fn round_small(self) -> u32 {
                (self + 1.0 / $float::EPSILON).to_bits() as u32 & (2 * MOST_EVEN_BINS as u32 - 1)
            }
        }
    )*};
}

floats!(f32, f64);

/// The least value in each bin and past the last. Past an infinite edge it is NaN, which no
/// element reaches.
struct Ruler<F> {
    thresholds: Vec<F>,
    /// If the edges are evenly spaced, a formula that finds a neighbouring one.
    even: Option<Even<F>>,
}

#[derive(Clone, Copy)]
struct Even<F> {
    origin: F,
    scale: F,
    last: F,
}

impl<F: Float> Even<F> {
    #[inline(always)]
    fn nearest_edge(self, x: F) -> u32 {
        let (position, zero) = ((x - self.origin) * self.scale, F::default());
        let position = if position > zero { position } else { zero };
        if position < self.last { position } else { self.last }.round_small()
    }
}

impl<F: Float> Ruler<F> {
    fn new(edges: &[f64]) -> Result<Self, TryReserveError> {
        let (mut thresholds, bins) = (Vec::new(), edges.len() - 1);
        thresholds.try_reserve_exact(edges.len())?;
        thresholds.extend(edges.iter().map(|&edge| {
            let nearest = F::nearest(edge);
            if nearest.widen() < edge { nearest.successor() } else { nearest }
        }));
        if edges[bins] == f64::INFINITY {
            thresholds[bins] = F::nearest(f64::NAN);
        } else if thresholds[bins].widen() == edges[bins] {
            thresholds[bins] = thresholds[bins].successor();
        }
        let even = Even {
            origin: thresholds[0],
            scale: F::nearest(bins as f64 / (edges[bins] - edges[0])),
            last: F::nearest(bins as f64),
        };
        // The formula never falls, so if it is right on the edges it is off by at most one between.
        let right = |(edge, &at): (usize, &F)| even.nearest_edge(at) as usize == edge;
        let fits = bins <= MOST_EVEN_BINS && thresholds.iter().enumerate().all(right);
        Ok(Ruler { thresholds, even: fits.then_some(even) })
    }

    unsafe fn count(&self, isa: Isa, source: *const u8, count: usize, tables: [*mut u64; COPIES]) {
        let (source, thresholds) = (source.cast::<F>(), self.thresholds.as_ptr());
        // SAFETY: the promise made to `Binning::count`. No slot is above the thresholds' number.
        unsafe {
            if let Some(even) = self.even {
                let job = CountEven { source, count, even, thresholds, tables };
                return const { Dispatch::of::<Counter<F>>() }.call(isa, &job);
            }
            for i in 0..count {
                let x = source.add(i).read_unaligned();
                *tables[i % COPIES].add(self.thresholds.partition_point(|&at| at <= x)) += 1;
            }
        }
    }
}

struct CountEven<F> {
    source: *const F,
    count: usize,
    even: Even<F>,
    thresholds: *const F,
    tables: [*mut u64; COPIES],
}

struct Counter<F>(PhantomData<F>);

impl<F: Float> Kernel for Counter<F> {
    type Args = CountEven<F>;

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, job: &CountEven<F>) {
        let CountEven { source, count, even, thresholds, tables } = *job;
        let mut slots = [0u32; BLOCK];
        for start in (0..count).step_by(BLOCK) {
            let slots = &mut slots[..BLOCK.min(count - start)];
            // SAFETY: the elements lie within `count`, and the formula numbers a threshold.
            unsafe {
                for (i, slot) in slots.iter_mut().enumerate() {
                    let x = source.add(start + i).read_unaligned();
                    let edge = even.nearest_edge(x);
                    *slot = edge + u32::from(x >= *thresholds.add(edge as usize));
                }
                let (whole, rest) = slots.as_chunks::<COPIES>();
                for slots in whole {
                    for (table, &slot) in tables.iter().zip(slots) {
                        *table.add(slot as usize) += 1;
                    }
                }
                rest.iter().for_each(|&slot| *tables[0].add(slot as usize) += 1);
            }
        }
    }
}
