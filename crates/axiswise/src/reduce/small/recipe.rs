//! What a small reduction runs, looked up rather than worked out.

use super::{COUNTED, STATE_BYTES};
use crate::{DType, Reduction};
use axiswise_reduce::{Reducer, Request, Skip};
use std::sync::OnceLock;

pub(super) struct Recipe {
    pub reducer: Reducer,
    pub result: DType,
    /// Counts the elements that a mean divides by, if some may be absent.
    pub counter: Option<Reducer>,
    /// Whether it skips values, and so needs the counter without a mask.
    pub skips: bool,
    pub indexed: bool,
    pub takes_mask: bool,
    /// So few elements fit the stack in any layout.
    pub surely_small: usize,
}

impl Recipe {
    /// There is none for an invalid call, or for one whose results need a check.
    fn new(op: Reduction, dtype: DType, asked: Option<DType>) -> Option<Recipe> {
        // No small call is longer.
        let request = op.request(dtype, asked, i32::MAX as usize).ok()?;
        let (reducer, skips, indexed) =
            (request.reducer(), request.skip != Skip::Nothing, op.is_indexed());
        let counting = Request { dtype: reducer.input, ..request }.counting(DType::F64);
        let counter = reducer.divides().then(|| counting.reducer());
        let countable = counter.is_none_or(|counter| counter.input == reducer.input);
        let takes_mask = countable && !op.is_extreme();
        (!skips || countable && !indexed).then_some(Recipe {
            reducer,
            result: request.result,
            counter,
            skips,
            indexed,
            takes_mask,
            surely_small: COUNTED.min(2 * STATE_BYTES / reducer.row_bytes(2)),
        })
    }

    /// Whether a reduced axis only repeats elements, to no effect.
    #[inline(always)]
    pub fn passes_over(&self, extent: usize, stride: isize) -> bool {
        stride == 0 && extent > 0 && self.reducer.ignores_repeats()
    }

    /// The one for the `asked` result dtype, or the usual one.
    #[inline(always)]
    pub fn of(op: Reduction, dtype: DType, asked: Option<DType>) -> Option<&'static Recipe> {
        const DTYPES: usize = DType::ALL.len();
        type ByResult = [OnceLock<Option<Box<Recipe>>>; DTYPES + 1];
        static KNOWN: [[ByResult; DTYPES]; Reduction::ALL.len()] =
            [const { [const { [const { OnceLock::new() }; _] }; _] }; _];
        KNOWN[op as usize][dtype as usize][asked.map_or(DTYPES, |asked| asked as usize)]
            .get_or_init(|| Recipe::new(op, dtype, asked).map(Box::new))
            .as_deref()
    }
}
