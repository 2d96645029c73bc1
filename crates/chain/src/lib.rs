//! A chain of float operations as one kernel.
//!
//! The kernel is an accumulator machine. Its accumulator is a block of up to eight vectors that
//! stays in registers from [`Link`] to link, so a link costs one jump for each block, and a value
//! that only the next link reads never touches memory. Each link rounds as its own kernel would.
#![allow(unsafe_code)]

mod cover;
mod machine;
mod pairs;
mod walk;

use axiswise_dtype::DType;
use axiswise_simd::Dispatch;
use axiswise_span::Input;
pub use pairs::paired;

/// The values that a chain can set aside without an operand.
pub const LOCALS: usize = 4;

/// What a link does with the accumulator `a`, its place `x` and its `first` operand `w`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Action {
    Load,
    LoadF16,
    LoadBF16,
    Store,
    StoreF16,
    StoreBF16,
    StoreI8,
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
    Square,
    Abs,
    Negative,
    Sqrt,
    Round,
    Exp,
    /// Only in a chain of `f32`: that of `f64` needs the accumulator's registers.
    Tanh,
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
    /// |x|.
    LoadAbs,
}

impl Action {
    /// Whether it reads its link's `first`.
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
    /// One of the [`LOCALS`]. A function of the accumulator alone ignores it.
    Local(u32),
    /// An operand that is the same element everywhere.
    Constant(u32),
    /// Any operand. One that is written is not a splat.
    Operand(u32),
    /// An operand that is only written, so that stores may bypass the caches.
    Output(u32),
}

impl Place {
    /// The number of the local or the operand.
    #[inline(always)]
    pub fn index(self) -> u32 {
        let (Place::Local(n) | Place::Constant(n) | Place::Operand(n) | Place::Output(n)) = self;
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
}

/// A chain over `rows` by `columns` elements.
///
/// To run it, each operand that a link names holds those elements in the link's dtype, a local is
/// stored before it is read, and two operands have the same elements or share no byte.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The number of rows.
    pub rows: usize,
    /// Elements in each row.
    pub columns: usize,
    /// The links, in order.
    pub links: *const [Link],
    /// The table that places index.
    pub operands: *const Input,
    /// The output whose stores should bypass the caches, and the size of its elements. Others that
    /// are aligned like it do too. The thread must then call
    /// [`stream_fence`](axiswise_simd::stream_fence).
    pub stream: Option<(Input, usize)>,
    /// Memory to prefetch meanwhile.
    pub ahead: *const [Ahead],
}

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
}

/// The kernel for chains that compute in `dtype`.
pub fn kernel(dtype: DType) -> Option<Dispatch<Run>> {
    static KERNELS: [Dispatch<Run>; 2] =
        [Dispatch::of::<walk::Walk<f32>>(), Dispatch::of::<walk::Walk<f64>>()];
    match dtype {
        DType::F32 => Some(KERNELS[0]),
        DType::F64 => Some(KERNELS[1]),
        _ => None,
    }
}
