//! Prefetches, spread evenly over the loops of a chain: a burst of them would only wait.

use axiswise_simd::{VECTOR_BYTES, opaque, prefetch};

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

/// The streams that the loops of a strip prefetch: each an address, with its step for a vector.
pub(crate) struct Streams([(*const u8, isize); 4]);

impl Streams {
    /// For so many `links` to take turns with, on vectors of `lanes`. They have no addresses yet.
    #[inline(always)]
    pub fn new(ahead: &[Ahead], links: usize, lanes: usize) -> Streams {
        let step = |index: usize| ahead.get(index).map_or(0, |x| x.bytes(lanes) / links as isize);
        Streams(std::array::from_fn(|index| (std::ptr::null(), step(index))))
    }

    /// For the strip after the run's first `done` elements. It is valid until `self` is used again.
    #[inline(always)]
    pub fn fetcher(&mut self, ahead: &[Ahead], done: usize) -> Fetcher {
        for ((address, _), ahead) in self.0.iter_mut().zip(ahead) {
            *address = ahead.after(done).start;
        }
        Fetcher { streams: &self.0[..ahead.len().min(self.0.len())], vectors: 0 }
    }
}

/// What one loop prefetches. The streams stay in memory, so a loop without any sets nothing up.
#[derive(Clone, Copy)]
pub(crate) struct Fetcher {
    streams: *const [(*const u8, isize)],
    /// How many steps they have gone.
    pub vectors: usize,
}

impl Fetcher {
    pub const IDLE: Fetcher = Fetcher { streams: &[], vectors: 0 };

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.streams.is_empty()
    }

    /// Prefetches what goes with `N` vectors.
    ///
    /// # Safety
    /// It is still valid.
    #[inline(always)]
    pub unsafe fn fetch<const N: usize>(&mut self) {
        if self.is_idle() {
            return;
        }
        // A loop that prefetches is waiting for something else.
        std::hint::cold_path();
        let mut left = self.streams.len();
        while left > 0 {
            left = opaque(left - 1);
            // SAFETY: the caller's promise.
            let (start, step) = unsafe { *self.streams.cast::<(*const u8, isize)>().add(left) };
            let address = start.wrapping_offset(self.vectors as isize * step);
            prefetch(address);
            if N > 1 && N * step.unsigned_abs() > VECTOR_BYTES {
                (1..N as isize).for_each(|n| prefetch(address.wrapping_offset(n * step)));
            }
        }
        self.vectors += N;
    }
}
