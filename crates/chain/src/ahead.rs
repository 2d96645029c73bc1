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

/// What one loop prefetches: two addresses, each with its step for a vector.
#[derive(Clone, Copy)]
pub(crate) struct Fetcher {
    pub is_on: bool,
    /// Whether four steps pass over a cache line.
    is_dense: bool,
    streams: [(*const u8, isize); 2],
}

impl Fetcher {
    pub const IDLE: Fetcher =
        Fetcher { is_on: false, is_dense: false, streams: [(std::ptr::null(), 0); 2] };

    /// Prefetches what goes with `N` vectors.
    #[inline(always)]
    pub fn fetch<const N: usize>(&mut self) {
        if self.is_on {
            // A loop that prefetches is waiting for something else.
            std::hint::cold_path();
            let [(first, first_step), (second, second_step)] = self.streams;
            prefetch(first);
            prefetch(second);
            if N > 1 && self.is_dense {
                for vector in 1..N as isize {
                    prefetch(first.wrapping_offset(vector * first_step));
                    prefetch(second.wrapping_offset(vector * second_step));
                }
            }
            self.skip(N);
        }
    }

    #[inline(always)]
    pub fn skip(&mut self, vectors: usize) {
        for (address, step) in &mut self.streams {
            *address = address.wrapping_offset(vectors as isize * *step);
        }
    }
}

/// The fetchers for up to four streams. The links take turns with them.
#[derive(Clone, Copy)]
pub(crate) struct Fetchers {
    pairs: [Fetcher; 2],
    /// The index of the last that is in use.
    last: usize,
    turns: usize,
}

impl Fetchers {
    /// For so many `links` to take turns with, on vectors of `lanes`. They have no addresses yet.
    #[inline(always)]
    pub fn new(ahead: &[Ahead], links: usize, lanes: usize) -> Option<Fetchers> {
        let (last, mut pairs) = (usize::from(ahead.len() > 2 && links > 1), [Fetcher::IDLE; 2]);
        ahead.first()?;
        for (fetcher, pair) in pairs.iter_mut().zip(ahead.chunks(2)) {
            let steps =
                [pair[0], pair[pair.len() - 1]].map(|x| x.bytes(lanes) / (links >> last) as isize);
            // A lone stream takes two lines at a time.
            let reach = steps[0].abs().max(steps[1].abs()) as usize * pair.len() * 2;
            let streams = steps.map(|step| (std::ptr::null(), step));
            *fetcher = Fetcher { is_on: true, is_dense: reach > VECTOR_BYTES, streams };
        }
        Some(Fetchers { pairs, last, turns: 0 })
    }

    /// For the strip after the run's first `done` elements.
    #[inline(always)]
    pub fn after(mut self, ahead: &[Ahead], done: usize) -> Fetchers {
        for (Fetcher { streams: [first, second], .. }, pair) in
            self.pairs.iter_mut().zip(ahead.chunks(2))
        {
            first.0 = pair[0].after(done).start;
            second.0 = match pair.get(1) {
                Some(other) => other.after(done).start,
                None => first.0.wrapping_offset(first.1.signum() * VECTOR_BYTES as isize),
            };
        }
        self
    }

    /// For the next link, in a strip of so many `vectors`.
    #[inline(always)]
    pub fn take_turn(&mut self, vectors: usize) -> Fetcher {
        let fetcher = &mut self.pairs[self.turns & self.last & 1];
        self.turns += 1;
        let turn = *fetcher;
        fetcher.skip(vectors);
        turn
    }
}
