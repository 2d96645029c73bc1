//! Room for a call's views, so that each is written once and never moved.

use axiswise::{TensorRef, View};
use std::cell::{Cell, OnceCell, UnsafeCell};
use std::convert::Infallible;
use std::mem::MaybeUninit;

pub type Place<'a> = MaybeUninit<View<'a>>;

/// A few places, and then more of the same on the heap.
pub struct Views {
    /// The first `filled` hold views, whose true lifetime is that of a borrow of `self`.
    places: [UnsafeCell<Place<'static>>; 4],
    filled: Cell<usize>,
    more: OnceCell<Box<Views>>,
}

impl Views {
    #[inline(always)]
    pub fn new() -> Self {
        let places = [const { UnsafeCell::new(MaybeUninit::uninit()) }; _];
        Views { places, filled: Cell::new(0), more: Default::default() }
    }

    /// Keeps the view that `fill` writes.
    ///
    /// # Safety
    /// `fill` writes its place if it succeeds, and does not use `self`.
    #[inline(always)]
    pub unsafe fn keep<'a, E>(
        &'a self,
        fill: impl FnOnce(&mut Place<'a>) -> Result<(), E>,
    ) -> Result<&'a TensorRef, E> {
        let mut views = self;
        while views.filled.get() >= views.places.len() {
            views = views.more();
        }
        // SAFETY: nothing else refers to a place that is not yet filled.
        unsafe {
            let place = &mut *views.places[views.filled.get()].get().cast::<Place<'a>>();
            fill(place)?;
            views.filled.set(views.filled.get() + 1);
            Ok(place.assume_init_ref())
        }
    }

    /// Keeps a view that is already made.
    pub fn hold<'a>(&'a self, view: View<'a>) -> &'a TensorRef {
        // SAFETY: it writes the place.
        let Ok(kept) = unsafe {
            self.keep(|place| {
                place.write(view);
                Ok::<_, Infallible>(())
            })
        };
        kept
    }

    #[cold]
    fn more(&self) -> &Views {
        self.more.get_or_init(|| Box::new(Views::new()))
    }
}

impl Drop for Views {
    #[inline(always)]
    fn drop(&mut self) {
        for place in self.places.iter_mut().take(self.filled.get()) {
            // SAFETY: it was filled, and dropping a view does not touch its elements.
            unsafe { place.get_mut().assume_init_drop() };
        }
    }
}
