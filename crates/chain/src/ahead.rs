//! Prefetches, spread evenly over the loops of a chain: a burst of them would only wait.

use axiswise_simd::{VECTOR_BYTES, prefetch};

/// Memory that is soon read in order. It need not be valid.
#[derive(Clone, Copy, Debug)]
pub struct Ahead {
    /// Where it starts.
    pub start: *const u8,
    /// How far to go on for every [`Ahead::PER`] elements of the run.
    pub step: isize,
}

impl Ahead {
    /// The elements that a step stands for.
    pub const PER: usize = 64;

    /// What is left after so many elements.
    #[inline(always)]
    pub fn after(self, elements: usize) -> Ahead {
        Ahead { start: self.start.wrapping_offset(self.bytes(elements)), ..self }
    }

    #[inline(always)]
    fn bytes(self, elements: usize) -> isize {
        (elements as isize * self.step) >> Ahead::PER.ilog2()
    }
}

/// The most streams that a loop prefetches.
const STREAMS: usize = 3;

/// What one loop prefetches: some addresses, each with its step for a vector.
#[derive(Clone, Copy)]
pub(crate) struct Fetcher {
    pub count: u8,
    /// Whether four steps pass over a cache line.
    is_dense: bool,
    streams: [(*const u8, isize); STREAMS],
}

impl Fetcher {
    pub const IDLE: Fetcher =
        Fetcher { count: 0, is_dense: false, streams: [(std::ptr::null(), 0); STREAMS] };

    /// For so many `links` to take turns with, on vectors of `lanes`. It has no addresses yet.
    #[inline(always)]
    pub fn new(ahead: &[Ahead], links: usize, lanes: usize) -> Fetcher {
        let mut fetcher = Fetcher { count: ahead.len().min(STREAMS) as u8, ..Fetcher::IDLE };
        for ((_, step), ahead) in fetcher.streams.iter_mut().zip(ahead) {
            *step = ahead.bytes(lanes) / links as isize;
            fetcher.is_dense |= 4 * step.unsigned_abs() > VECTOR_BYTES;
        }
        fetcher
    }

    /// Moves it to the strip after the run's first `done` elements.
    #[inline(always)]
    pub fn start(&mut self, ahead: &[Ahead], done: usize) {
        for ((address, _), ahead) in self.streams.iter_mut().zip(ahead) {
            *address = ahead.after(done).start;
        }
    }

    /// Prefetches what goes with `N` vectors.
    #[inline(always)]
    pub fn fetch<const N: usize>(&mut self) {
        if self.count > 0 {
            // A loop that prefetches is waiting for something else.
            std::hint::cold_path();
            for (number, (address, step)) in self.streams.iter_mut().enumerate() {
                if number >= self.count.into() {
                    break;
                }
                prefetch(*address);
                if N > 1 && self.is_dense {
                    (1..N as isize).for_each(|n| prefetch(address.wrapping_offset(n * *step)));
                }
                *address = address.wrapping_offset(N as isize * *step);
            }
        }
    }

    #[inline(always)]
    pub fn skip(&mut self, vectors: usize) {
        for (address, step) in &mut self.streams {
            *address = address.wrapping_offset(vectors as isize * *step);
        }
    }
}
