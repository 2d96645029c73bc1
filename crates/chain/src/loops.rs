//! The compiled loops of one action, and the choice between them.

use crate::access::Source;
use crate::each::{Each, Formula};
use crate::strip::Strip;
use crate::{along::Along, down::Down, feed::Feed, float::Element};
use axiswise_simd::{Dispatch, Isa, Kernel, Simd, is_compact};
use std::marker::PhantomData;

/// One loop of an action.
pub(crate) struct Variant {
    /// A bit for each input that it takes as a splat.
    pub splats: u8,
    /// Whether it only saves time, so that the baseline does without it.
    is_extra: bool,
    pub kernel: Dispatch<Strip>,
}

struct Unless<K, const EXTRA: bool>(PhantomData<K>);

impl<K: Kernel, const EXTRA: bool> Kernel for Unless<K, EXTRA> {
    type Args = K::Args;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, args: &K::Args) {
        if const { EXTRA && is_compact::<S>() } {
            unreachable!("the baseline has no extra loops")
        } else {
            // SAFETY: the caller's promise.
            unsafe { K::run(simd, args) }
        }
    }
}

impl Variant {
    pub const fn each<T: Element, F: Formula<T>, const SPLATS: u8, const EXTRA: bool>() -> Variant {
        let kernel = Dispatch::of::<Unless<Each<T, F, SPLATS>, EXTRA>>();
        Variant { splats: SPLATS, is_extra: EXTRA, kernel }
    }

    pub const fn along<T: Element, F: Feed<T>, const SPLATS: u8, const EXTRA: bool>() -> Variant {
        let kernel = Dispatch::of::<Unless<Along<T, F, SPLATS>, EXTRA>>();
        Variant { splats: SPLATS, is_extra: EXTRA, kernel }
    }

    /// `HELD` has a bit for each input that is one row.
    pub const fn down<T: Element, F: Feed<T>, const HELD: u8>() -> Variant {
        Variant { splats: 0, is_extra: false, kernel: Dispatch::of::<Down<T, F, HELD>>() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Loops {
    /// The bytes from one element of an input to the next, and the size of a result.
    pub step: isize,
    pub size: usize,
    /// For lanes that are not columns, and for those that are. Those with more splats come first.
    variants: [&'static [Variant]; 2],
}

impl Loops {
    pub const NONE: Loops = Loops { step: 0, size: 0, variants: [&[]; 2] };

    pub const fn of_formula<T: Element, F: Formula<T>>(variants: &'static [Variant]) -> Loops {
        Loops { step: F::Source::STEP, size: F::SIZE, variants: [variants; 2] }
    }

    pub const fn of_feed<T: Element, F: Feed<T>>(variants: [&'static [Variant]; 2]) -> Loops {
        Loops { step: F::Source::STEP, size: 0, variants }
    }

    /// The first loop that takes no other inputs as splats than these.
    #[inline(always)]
    pub fn variant(&self, isa: Isa, is_down: bool, splats: u8) -> Option<&Variant> {
        let suits = |x: &&Variant| x.splats & !splats == 0 && !(x.is_extra && isa == Isa::Baseline);
        self.variants[usize::from(is_down)].iter().find(suits)
    }

    /// Whether a loop takes exactly these inputs as splats, so that none is first spread.
    #[inline(always)]
    pub fn takes(&self, isa: Isa, is_down: bool, splats: u8) -> bool {
        self.variant(isa, is_down, splats).is_some_and(|variant| variant.splats == splats)
    }
}
