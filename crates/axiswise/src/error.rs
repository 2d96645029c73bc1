//! What can go wrong, with the remedy.

use crate::{DType, MAX_RANK};

/// The result of any fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. A call that fails leaves its output untouched.
///
/// ```
/// use axiswise::{Error, View};
/// let error = View::new(&[1.0f32; 6], &[2, 3])?.flip(2).unwrap_err();
/// assert!(matches!(error, Error::AxisOutOfRange { axis: 2, rank: 2, .. }));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum Error {
    #[error("{op}: axis {axis} is out of range for rank {rank}; {}", valid_axes(*rank))]
    AxisOutOfRange { op: &'static str, axis: isize, rank: usize },

    #[error("{op}: axis {axis} is given twice; name each axis once")]
    RepeatedAxis { op: &'static str, axis: usize },

    #[error("{op}: shapes {left:?} and {right:?} do not fit; {remedy}")]
    ShapeMismatch { op: &'static str, left: Vec<usize>, right: Vec<usize>, remedy: &'static str },

    #[error("{op}: shapes {left} and {right} do not fit; {remedy}")]
    SymbolicShapes { op: &'static str, left: String, right: String, remedy: &'static str },

    #[error("{left} is {left_size}, but {right} is {right_size}; give inputs in which they agree")]
    SizeConflict { left: String, left_size: usize, right: String, right_size: usize },

    #[error("{op}: the output has shape {got:?}; give one of shape {expected:?}")]
    OutputShape { op: &'static str, got: Vec<usize>, expected: Vec<usize> },

    #[error("{op} does not support {dtype}; it takes {}; {remedy}", names(supported))]
    UnsupportedDType { op: &'static str, dtype: DType, supported: Vec<DType>, remedy: &'static str },

    #[error("{op} cannot give {to} from {from}; {remedy}")]
    ResultDType { op: &'static str, from: DType, to: DType, remedy: &'static str },

    #[error("the tensor holds {got}, not {asked}; ask for {got}, or convert it with `astype`")]
    ElementType { asked: DType, got: DType },

    #[error("{op} over no elements has no value (shape {shape:?}); {remedy}")]
    EmptyReduction { op: &'static str, shape: Vec<usize>, remedy: &'static str },

    #[error(
        "{op}: integer division by zero; replace the zeros, or convert to a float with `astype`"
    )]
    DivisionByZero { op: &'static str },

    #[error("{op}: an integer has no negative power; convert the base to a float with `astype`")]
    NegativeExponent { op: &'static str },

    #[error("{op}: {value} is out of range for {dtype}; widen the tensor with `astype`")]
    ScalarOutOfRange { op: &'static str, value: String, dtype: DType },

    #[error(
        "DLPack's dtype (code {code}, {bits} bits, {lanes} lanes) is not supported; convert it to one of {}",
        names(&DType::ALL)
    )]
    DLPackDType { code: u8, bits: u8, lanes: u16 },

    #[error(
        "{op}: id {id}, at position {position}, is out of range; ids start at 0 and stay below the number of segments, {segments}"
    )]
    IdOutOfRange { op: &'static str, id: i128, position: usize, segments: usize },

    #[error("rank {rank} is above the limit of {MAX_RANK}; merge some axes")]
    RankTooHigh { rank: usize },

    #[error(
        "shape {shape:?} has more elements or bytes than an address can count; use a smaller one"
    )]
    TooLarge { shape: Vec<usize> },

    #[error("a view of shape {shape:?} with byte strides {strides:?} {problem}")]
    InvalidView { shape: Vec<usize>, strides: Vec<isize>, problem: String },

    #[error("cannot allocate {bytes} bytes; free some memory, or work on a part at a time")]
    OutOfMemory { bytes: usize },

    #[error("{name} cannot be {value:?}; use {expected}")]
    InvalidArgument { name: &'static str, value: String, expected: String },
}

impl Error {
    /// The same refusal of a dtype, by an operation that borrows another's rules.
    #[cold]
    pub(crate) fn of(mut self, name: &'static str) -> Self {
        if let Error::UnsupportedDType { op, .. } | Error::ResultDType { op, .. } = &mut self {
            *op = name;
        }
        self
    }

    #[cold]
    pub(crate) fn argument(
        name: &'static str,
        value: impl ToString,
        expected: impl ToString,
    ) -> Self {
        Error::InvalidArgument { name, value: value.to_string(), expected: expected.to_string() }
    }
}

fn valid_axes(rank: usize) -> String {
    match rank {
        0 => "a 0-d tensor has no axes to name".to_owned(),
        _ => format!("use -{rank} to {}", rank - 1),
    }
}

fn names(dtypes: &[DType]) -> String {
    dtypes.iter().map(|dtype| dtype.name()).collect::<Vec<_>>().join(", ")
}
