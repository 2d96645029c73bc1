//! One vector of a strip: where its elements, results and coefficients lie.

use axiswise_math::Real;
use axiswise_simd::{Select, Simd, first_lanes, prefetch, read, write};
use std::marker::PhantomData;

/// Only a strip makes these, and every address but `ahead` is valid while it is.
#[derive(Clone, Copy)]
pub struct Place<S, V> {
    pub(crate) simd: S,
    pub(crate) source: *const u8,
    pub(crate) target: *mut u8,
    /// The elements, if they may be fewer than a vector.
    pub(crate) count: Option<usize>,
    /// Room for a vector between passes, and its lanes if they may be fewer.
    pub(crate) shelf: (*mut u8, Option<usize>),
    pub(crate) coefficients: [*const u8; 2],
    /// Whether the elements are one step of several lanes, and so share their coefficients.
    pub(crate) is_one_step: bool,
    pub(crate) ahead: *const u8,
    pub(crate) vector: PhantomData<V>,
}

impl<S: Simd, V: Real<S>> Place<S, V> {
    /// `live` in the lanes that are elements, and `dead` in the others.
    #[inline(always)]
    pub(crate) fn choose(self, live: V, dead: V) -> V {
        let Some(count) = self.count else { return live };
        first_lanes::<S, V::Mask>(self.simd, count).select(live, dead)
    }

    #[inline(always)]
    pub fn load(self) -> V {
        // SAFETY: the place lies within its tile.
        unsafe { read(self.simd, self.source, self.count) }
    }

    #[inline(always)]
    pub(crate) fn store(self, results: V) {
        // SAFETY: as above, and a tile that is written has a target.
        unsafe { write(self.target, results, self.count) }
    }

    /// Keeps `values` for the pass that writes. They may take the place of the elements.
    #[inline(always)]
    pub fn shelve(self, values: V) {
        // SAFETY: the shelf has room for its lanes.
        unsafe { write(self.shelf.0, values, self.shelf.1) }
    }

    /// What was shelved, in a strip that [`is_whole`](crate::strip::Strip::is_whole).
    #[inline(always)]
    pub fn shelved(self) -> V {
        // SAFETY: as above.
        unsafe { read(self.simd, self.shelf.0, self.shelf.1) }
    }

    /// The weight (0) or the bias (1). One that was not given changes nothing.
    #[inline(always)]
    pub fn coefficient(self, which: usize) -> V {
        let data = self.coefficients[which];
        // SAFETY: there is a coefficient for each step.
        unsafe {
            match self.is_one_step {
                true => V::splat(self.simd, data.cast::<V::Element>().read_unaligned()),
                false => read(self.simd, data, self.count),
            }
        }
    }

    /// Asks for this place's share of the next tile. An operation's slowest pass does that.
    #[inline(always)]
    pub fn look_ahead(self) {
        prefetch(self.ahead);
    }
}
