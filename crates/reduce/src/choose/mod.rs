//! The table from a statistic and a dtype to its kernels.

/// A reducer's kernels: a load and what absorbs it, and perhaps a shortcut, with its own load or the
/// same. They are statics, because a constant would be compiled again in each crate that uses it.
macro_rules! kernels {
    ($load:ty, $absorb:ty) => {{
        static KERNELS: crate::loops::Kernels = crate::loops::Kernels::of::<$load, $absorb>();
        (&KERNELS, None)
    }};
    ($load:ty, $absorb:ty, $shortcut:ty) => {
        kernels!($load, $absorb, $load, $shortcut)
    };
    ($load:ty, $absorb:ty, $short_load:ty, $shortcut:ty) => {{
        use crate::shortcuts::Shortcuts;
        static SHORTCUTS: Shortcuts = Shortcuts::of::<$short_load, $shortcut>();
        let (kernels, _): super::Chosen = kernels!($load, $absorb);
        (kernels, Some(&SHORTCUTS))
    }};
}

/// The kernels of a type that is its own shortcut.
macro_rules! both_kernels {
    ($load:ty, $absorb:ty) => {
        kernels!($load, $absorb, $absorb)
    };
}

mod floats;
mod integers;

use crate::bits::Bits;
use crate::reducer::{Reducer, Settings};
use crate::request::{Request, Skip, Statistic};
use crate::{loops::Kernels, shortcuts::Shortcuts};
use axiswise_dtype::DType::{self, Bool};

type Chosen = (&'static Kernels, Option<&'static Shortcuts>);

impl Request {
    /// The reducer. Its input and output dtypes may need a cast from and to the request's.
    #[inline]
    pub fn reducer(&self) -> Reducer {
        use Statistic::*;
        let reducer = match self.statistic {
            Sum | Mean | Product if !self.dtype.is_inexact() => self.of_integers(),
            Sum | Mean | Product | Variance | Deviation | Norm | LogSumExp => self.of_floats(),
            Max | Min if self.dtype == Bool => self.truth(self.statistic == Min),
            Max | Min => self.extreme(self.statistic == Min),
            ArgMax | ArgMin => self.position(self.statistic == ArgMin),
            Any | All => self.truth(self.statistic == All),
            Count(class) => self.count(class),
        };
        let shortcuts = reducer.shortcuts.filter(|_| !reducer.settings.finite);
        let ignores_repeats = matches!(self.statistic, Max | Min | Any | All);
        Reducer { shortcuts, settings: Settings { ignores_repeats, ..reducer.settings }, ..reducer }
    }

    /// The settings that leave out the skipped values, given a 1 in each of the `lanes`.
    #[inline]
    fn skipping(&self, lanes: u64) -> Settings {
        let bits = Bits::of(self.dtype.real());
        Settings {
            keep: bits.magnitude * lanes,
            limit: bits.largest(self.skip) * lanes,
            skips: self.skip != Skip::Nothing && self.dtype.is_inexact(),
            finite: self.skip == Skip::NonFinite,
            ..Settings::default()
        }
    }
}

#[inline]
fn reducer(input: DType, (kernels, shortcuts): Chosen, output: DType) -> Reducer {
    Reducer { kernels, shortcuts, settings: Settings::default(), input, output }
}
