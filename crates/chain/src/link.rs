//! The instructions of a chain.

use axiswise_dtype::DType;
use axiswise_span::Spacing;

/// The values that a chain can set aside without an operand.
pub const LOCALS: usize = 4;

/// What a link does with the accumulator `a`, its place `x` and its `first` operand `w`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Action {
    // These first ones read x, in the dtype of the chain.
    Load,
    Add,
    /// a − x.
    Subtract,
    /// x − a.
    SubtractFrom,
    Multiply,
    /// a / x.
    Divide,
    /// x / a.
    DivideInto,
    /// |x|.
    LoadAbs,
    /// x².
    LoadSquare,
    /// w − x.
    Difference,
    /// (w − x)².
    SquaredDifference,
    /// |w − x|.
    AbsDifference,
    /// w · x.
    Product,
    /// a + w · x, with both roundings.
    AddProduct,
    /// A load with any [`Spacing`]. So are the two that widen.
    LoadSpaced,
    LoadF16,
    LoadBF16,
    Store,
    StoreF16,
    StoreBF16,
    StoreI8,
    /// [`Round`](Self::Round) and then [`StoreI8`](Self::StoreI8), but a stays as it was.
    RoundToI8,
    Square,
    Abs,
    Negative,
    Sqrt,
    Round,
    Exp,
    /// Only in a chain of `f32`: that of `f64` needs the accumulator's registers.
    Tanh,
    /// Feeds a to a fold, and keeps it. So do the others; see [`Statistic`](crate::Statistic).
    FeedSum,
    FeedSquares,
    FeedMax,
    FeedMin,
    FeedPeak,
}

impl Action {
    #[inline(always)]
    pub(crate) fn reads_place(self) -> bool {
        self as u8 <= Action::AddProduct as u8
    }

    /// Whether it reads its link's `first`.
    #[inline(always)]
    pub fn has_first(self) -> bool {
        use Action::*;
        matches!(self, Difference | SquaredDifference | AbsDifference | Product | AddProduct)
    }

    /// The load that widens `from` in a chain of `dtype`.
    pub fn load(from: DType, dtype: DType) -> Option<Action> {
        match (from, dtype) {
            (DType::F16, DType::F32) => Some(Action::LoadF16),
            (DType::BF16, DType::F32) => Some(Action::LoadBF16),
            _ => (from == dtype).then_some(Action::Load),
        }
    }

    /// The store that casts to `to` in a chain of `dtype`.
    pub fn store(to: DType, dtype: DType) -> Option<Action> {
        match (to, dtype) {
            (DType::F16, DType::F32) => Some(Action::StoreF16),
            (DType::BF16, DType::F32) => Some(Action::StoreBF16),
            (DType::I8, DType::F32) => Some(Action::StoreI8),
            _ => (to == dtype).then_some(Action::Store),
        }
    }
}

/// Where a link reads or writes. Loads and stores that convert take no local and no constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// One of the [`LOCALS`].
    Local(u32),
    /// One of the run's folds.
    Fold(u32),
    /// An operand that is the same element everywhere.
    Constant(u32),
    /// Any operand. One that is written is not a splat.
    Operand(u32),
    /// An operand that is only written, so that stores may bypass the caches.
    Output(u32),
}

impl Place {
    /// For a function of the accumulator alone.
    pub const NONE: Place = Place::Fold(u32::MAX);

    /// The number of the local, the fold or the operand.
    #[inline(always)]
    pub fn index(self) -> u32 {
        use Place::*;
        let (Local(n) | Fold(n) | Constant(n) | Operand(n) | Output(n)) = self;
        n
    }
}

/// One step of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// What it does.
    pub action: Action,
    /// With what.
    pub place: Place,
    /// The other operand of an action that has two. It is not a splat.
    pub first: u32,
    /// How the place lies, for the loads that take any spacing.
    pub spacing: Spacing,
}

impl Link {
    /// A link without a first operand, on adjacent elements.
    pub fn new(action: Action, place: Place) -> Link {
        Link { action, place, first: 0, spacing: Spacing::Adjacent }
    }
}
