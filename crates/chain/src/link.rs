//! The instructions of a chain.

use axiswise_dtype::DType;
use axiswise_span::Spacing;

/// The most inputs of a link, and the most folds that it feeds.
pub(crate) const MOST_INPUTS: usize = 5;
pub(crate) const MOST_FOLDS: usize = 3;

/// What a link makes of its inputs. `table.rs` defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the table has the definitions")]
pub enum Action {
    Load,
    LoadReversed,
    LoadEverySecond,
    LoadF16,
    LoadF16Reversed,
    LoadF16EverySecond,
    LoadBF16,
    LoadBF16Reversed,
    LoadBF16EverySecond,
    StoreF16,
    StoreBF16,
    StoreI8,
    Add,
    Subtract,
    Multiply,
    Divide,
    Square,
    Abs,
    Negative,
    Sqrt,
    Round,
    Exp,
    Tanh,
    FeedSum,
    FeedNorm,
    /// Of a value and its mean. It feeds a drift and a variance.
    FeedDeviations,
    FeedMax,
    FeedMin,
    FeedPeak,
    // The others are joined from those above.
    MultiplyAdd,
    MultiplyTwice,
    AddMultiply,
    SubtractMultiply,
    SubtractDivide,
    SubtractSquare,
    SubtractExp,
    ScaleTanh,
    Cubic,
    Gate,
    Blend,
    BlendAdd,
    RoundToI8,
    MultiplyToI8,
    FeedSquares,
    FeedProducts,
    FeedGram,
    FeedDistance,
    FeedPeakDifference,
}

impl Action {
    pub(crate) const COUNT: usize = Action::FeedPeakDifference as usize + 1;

    /// The load that widens `from` in a chain of `dtype`.
    pub fn load(from: DType, dtype: DType) -> Option<Action> {
        match (from, dtype) {
            (DType::F16, DType::F32) => Some(Action::LoadF16),
            (DType::BF16, DType::F32) => Some(Action::LoadBF16),
            _ => (from == dtype).then_some(Action::Load),
        }
    }

    /// The store that casts to another dtype, `to`, in a chain of `dtype`.
    pub fn store(to: DType, dtype: DType) -> Option<Action> {
        match (to, dtype) {
            (DType::F16, DType::F32) => Some(Action::StoreF16),
            (DType::BF16, DType::F32) => Some(Action::StoreBF16),
            (DType::I8, DType::F32) => Some(Action::StoreI8),
            _ => None,
        }
    }

    /// Whether it computes for so long that its loop, and prefetches in it, cost nothing.
    pub const fn is_long(self) -> bool {
        use Action::*;
        matches!(self, Sqrt | Exp | Tanh | SubtractExp | ScaleTanh)
    }

    /// Whether its two inputs may change places.
    pub fn commutes(self) -> bool {
        matches!(self, Action::Add | Action::Multiply)
    }

    /// If it is a load of adjacent elements: the same with `spacing`.
    pub(crate) fn spaced(self, spacing: Spacing) -> Option<Action> {
        use Action::*;
        let [reversed, every_second] = match self {
            Load => [LoadReversed, LoadEverySecond],
            LoadF16 => [LoadF16Reversed, LoadF16EverySecond],
            LoadBF16 => [LoadBF16Reversed, LoadBF16EverySecond],
            _ => return None,
        };
        Some(match spacing {
            Spacing::Adjacent => self,
            Spacing::Reversed => reversed,
            Spacing::EverySecond => every_second,
        })
    }
}

/// Where a link reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A value that only the chain knows, in its dtype.
    Local(u32),
    /// An operand that is the same element everywhere.
    Constant(u32),
    /// Any operand.
    Operand(u32),
}

impl Place {
    /// The number of the local or the operand.
    #[inline(always)]
    pub fn index(self) -> u32 {
        let (Place::Local(index) | Place::Constant(index) | Place::Operand(index)) = self;
        index
    }
}

/// Where a link's values go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// As [`Place::Local`].
    Local(u32),
    /// An operand that is not a splat.
    Operand(u32),
    /// One that is only written, so that stores may bypass the caches.
    Output(u32),
    /// The run's folds with these numbers, as many as the action feeds.
    Folds([u32; MOST_FOLDS]),
}

/// One step of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub(crate) action: Action,
    count: u8,
    places: [Place; MOST_INPUTS],
    pub(crate) target: Target,
}

impl Link {
    /// `inputs` are as many as the action takes.
    #[inline]
    pub fn new(action: Action, inputs: impl IntoIterator<Item = Place>, target: Target) -> Link {
        let mut link = Link { action, count: 0, places: [Place::Local(0); MOST_INPUTS], target };
        for input in inputs {
            link.places[usize::from(link.count)] = input;
            link.count += 1;
        }
        link
    }

    /// What it does.
    pub fn action(&self) -> Action {
        self.action
    }

    #[inline(always)]
    pub(crate) fn inputs(&self) -> &[Place] {
        &self.places[..usize::from(self.count).min(MOST_INPUTS)]
    }

    /// A bit for each input that is so.
    #[inline(always)]
    pub(crate) fn marks(&self, is_so: impl Fn(Place) -> bool) -> u8 {
        self.inputs().iter().rev().fold(0, |all, &input| all << 1 | u8::from(is_so(input)))
    }

    pub(crate) fn inputs_mut(&mut self) -> &mut [Place] {
        &mut self.places[..self.count.into()]
    }
}
