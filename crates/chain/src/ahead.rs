//! Prefetches, spread evenly over the loops of a chain: a burst of them would only wait.

use axiswise_simd::{VECTOR_BYTES, prefetch};

/// The most that a chain prefetches at once.
const STREAMS: usize = 3;
/// Four steps of up to this stay within a cache line.
const QUARTER: isize = VECTOR_BYTES as isize / 4;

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

/// An address, with its step for a vector.
type Stream = (*const u8, isize);

/// What the loops of a strip prefetch.
pub(crate) struct Streams([Stream; STREAMS]);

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
        let owed = if ahead.is_empty() { isize::MIN } else { 0 };
        Fetcher { streams: &self.0[..ahead.len().min(STREAMS)], vectors: 0, owed }
    }
}

/// What one loop prefetches. The streams stay in memory, so a loop without any sets nothing up.
#[derive(Clone, Copy)]
pub(crate) struct Fetcher {
    streams: *const [Stream],
    /// How many steps they have gone.
    pub vectors: usize,
    /// The vectors that the loop has had beyond those. It never comes near zero without streams.
    owed: isize,
}

impl Fetcher {
    pub const IDLE: Fetcher = Fetcher { streams: &[], vectors: 0, owed: isize::MIN };

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.streams.is_empty()
    }

    /// Prefetches what goes with `N` vectors, at most four, for four at a time.
    ///
    /// # Safety
    /// It is still valid.
    #[inline(always)]
    pub unsafe fn fetch<const N: usize>(&mut self) {
        self.owed += N as isize;
        if self.owed <= 0 {
            return;
        }
        // A loop that prefetches is waiting for something else.
        std::hint::cold_path();
        // Each stream has instructions of its own, from which the CPU learns its stride.
        for index in 0..STREAMS {
            if index > 0 && index >= self.streams.len() {
                break;
            }
            // SAFETY: the caller's promise. As it is volatile, it stays out of the loop's start.
            let (start, step) = unsafe { self.streams.cast::<Stream>().add(index).read_volatile() };
            let address = start.wrapping_offset(self.vectors as isize * step);
            prefetch(address);
            if !(-QUARTER..=QUARTER).contains(&step) {
                (1..4).for_each(|n| prefetch(address.wrapping_offset(n * step)));
            }
        }
        (self.vectors, self.owed) = (self.vectors + 4, self.owed - 4);
    }
}
