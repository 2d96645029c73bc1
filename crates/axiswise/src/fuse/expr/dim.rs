//! Symbolic sizes, and broadcasting between shapes of them.

use super::Expr;
use super::node::{Node, Shape};
use crate::fuse::operation::{Class, Exact, Operation};
use crate::{Error, Result, Scalar};
use std::{fmt, sync::Arc};

/// The extent of an expression's axis: a number, a named symbol, or arithmetic on those.
///
/// Each call binds the symbols from its inputs' shapes. Only the number 1 broadcasts: two symbols
/// that meet must be equal at the call.
///
/// ```
/// use axiswise::{DType, Dim, Expr};
/// let x = Expr::placeholder("x", DType::F32, [Dim::from("rows"), Dim::from(3)]);
/// let shape = x.shape()?;
/// assert_eq!((shape[0].to_string(), shape[1].fixed()), ("rows".to_owned(), Some(3)));
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone)]
pub struct Dim(pub(in crate::fuse) Arc<Node>);

impl Dim {
    /// The extent, if it is the same in every call.
    pub fn fixed(&self) -> Option<usize> {
        match self.0.operation {
            Operation::Constant(Exact(Scalar::Int(extent))) => usize::try_from(extent).ok(),
            _ => None,
        }
    }

    pub(super) fn is_unit(&self) -> bool {
        self.fixed() == Some(1)
    }

    /// Whether the two are equal whatever the call.
    pub(super) fn is_same(&self, other: &Dim) -> bool {
        let (a, b) = (&self.0, &other.0);
        Arc::ptr_eq(a, b)
            || matches!(a.operation, Operation::Constant(_) | Operation::Symbol(_))
                && a.operation == b.operation
    }

    fn contradicts(&self, other: &Dim) -> bool {
        self.fixed().zip(other.fixed()).is_some_and(|(a, b)| a != b)
    }
}

impl From<usize> for Dim {
    fn from(extent: usize) -> Dim {
        Dim(Node::constant(Scalar::Int(extent as i128)))
    }
}

impl From<&str> for Dim {
    fn from(name: &str) -> Dim {
        Dim(Node::number(Operation::Symbol(name.into()), &[], crate::DType::I64))
    }
}

impl From<&Dim> for Dim {
    fn from(dim: &Dim) -> Dim {
        dim.clone()
    }
}

impl TryFrom<&Expr<'_>> for Dim {
    type Error = Error;

    /// Takes integer arithmetic on sizes and numbers.
    fn try_from(size: &Expr<'_>) -> Result<Dim> {
        match size.node()? {
            node if node.class != Class::Tensor && node.dtype.is_integer() => Ok(Dim(node.clone())),
            _ => Err(Error::argument("a size", format!("{size:?}"), "an integer made of sizes")),
        }
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.operation {
            Operation::Constant(Exact(extent)) => extent.fmt(f),
            Operation::Symbol(name) | Operation::Input(name) => f.write_str(name),
            _ => f.write_str("?"),
        }
    }
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The shape that both broadcast to, as far as can be told before a call.
pub(super) fn broadcast(op: &'static str, a: &Shape, b: &Shape) -> Result<Shape> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    if fits(short, long) {
        return Ok(long.clone());
    }
    let mut shape = long.to_vec();
    for (common, dim) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if common.is_unit() {
            *common = dim.clone();
        } else if !dim.is_unit() && dim.contradicts(common) {
            let remedy = "counted from the end, each pair of axes must match, or one of them be 1";
            return Err(mismatch(op, a, b, remedy));
        }
    }
    Ok(shape.into())
}

/// Whether `from` can repeat to fill `to`.
pub(super) fn fits(from: &[Dim], to: &[Dim]) -> bool {
    let fills = |(from, to): (&Dim, &Dim)| from.is_unit() || !to.is_unit() && !from.contradicts(to);
    from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(fills)
}

#[cold]
pub(super) fn mismatch(op: &'static str, a: &[Dim], b: &[Dim], remedy: &'static str) -> Error {
    let fixed = |shape: &[Dim]| shape.iter().map(Dim::fixed).collect::<Option<Vec<_>>>();
    match fixed(a).zip(fixed(b)) {
        Some((left, right)) => Error::ShapeMismatch { op, left, right, remedy },
        None => {
            Error::SymbolicShapes { op, left: format!("{a:?}"), right: format!("{b:?}"), remedy }
        }
    }
}
