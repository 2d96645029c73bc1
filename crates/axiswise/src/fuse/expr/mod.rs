//! Expressions, whose types and shapes are checked as they are written.

mod dim;
mod elementwise;
mod node;
mod reductions;
mod routines;
mod views;

use super::operation::{Class, Operation};
use crate::tensor::resolve_axis;
use crate::{DType, Error, MAX_RANK, Result, Scalar, Tensor, TensorBase, TensorRef, View};
pub use dim::Dim;
use node::Shape;
pub(super) use node::{Captured, Node};
use std::{fmt, marker::PhantomData, sync::Arc};

/// A lazy value: operations on tensors, numbers and placeholders that have not run yet.
///
/// [`eval`](Self::eval) runs it in as few passes over memory as it can, and a
/// [`Program`](crate::Program) keeps that plan for many calls. Cloning is cheap. An operation that
/// is refused gives an expression that holds the error, and passes it on.
///
/// ```
/// use axiswise::View;
/// let (a, b) = (View::new(&[1.0f32, 5.0], &[2])?, View::new(&[4.0f32, 1.0], &[2])?);
/// let distance = (a.lazy() - &b).square().sum(..).sqrt();
/// assert_eq!(distance.eval()?.item::<f32>()?, 5.0);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "an expression does nothing until it is evaluated"]
pub struct Expr<'a> {
    node: Result<Arc<Node>, Arc<Error>>,
    borrows: PhantomData<&'a TensorRef>,
}

impl<'a> Expr<'a> {
    /// Stands for a tensor that each call of a [`Program`](crate::Program) supplies.
    pub fn placeholder(
        name: &str,
        dtype: DType,
        shape: impl IntoIterator<Item = impl Into<Dim>>,
    ) -> Self {
        let shape = shape.into_iter().map(Into::into).collect();
        Expr::build(|| tensor(Operation::Input(name.into()), &[], shape, dtype))
    }

    /// Stands for a float that each call supplies. It takes its width from what is beside it.
    ///
    /// ```
    /// use axiswise::{DType, Expr, Program, View};
    /// let (x, rate) = (Expr::placeholder("x", DType::F32, ["n"]), Expr::parameter("rate"));
    /// let decay = Program::new([&x, &rate], [&x * (1.0 - &rate)])?;
    /// let results = decay.run(&[(&View::new(&[8.0f32], &[1])?).into(), 0.25.into()])?;
    /// assert_eq!(results[0].item::<f32>()?, 6.0);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn parameter(name: &str) -> Self {
        Node::number(Operation::Input(name.into()), &[], DType::F64).into()
    }

    /// The dtype of the result.
    pub fn dtype(&self) -> Result<DType> {
        Ok(self.node()?.dtype)
    }

    /// The shape of the result.
    pub fn shape(&self) -> Result<&[Dim]> {
        Ok(&self.node()?.shape)
    }

    /// Whether it is a number that takes its width from what is beside it, as sizes do.
    pub fn is_weak(&self) -> bool {
        self.node.as_ref().is_ok_and(|node| node.class == Class::Weak)
    }

    /// The extent of `axis`, as a number that follows the input.
    ///
    /// ```
    /// let x = axiswise::View::new(&[1.0f32, 2.0, 6.0], &[3])?;
    /// let x = x.lazy();
    /// let variance = (&x - x.mean(0)).square().sum(0) / (x.size(0) - 1);
    /// assert_eq!(variance.eval()?.item::<f32>()?, 7.0);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn size(&self, axis: isize) -> Self {
        self.then(|x| Ok(x.shape[resolve_axis("size", axis, x.shape.len())?].0.clone()))
    }

    pub(super) fn node(&self) -> Result<&Arc<Node>> {
        self.node.as_ref().map_err(|error| Error::clone(error))
    }

    fn build(node: impl FnOnce() -> Result<Arc<Node>>) -> Self {
        Expr { node: node().map_err(Arc::new), borrows: PhantomData }
    }

    fn then(&self, next: impl FnOnce(&Arc<Node>) -> Result<Arc<Node>>) -> Self {
        Expr::build(|| next(self.node()?))
    }

    fn capture(captured: Captured) -> Self {
        let shape = captured.tensor.shape().iter().map(|&extent| extent.into()).collect();
        let input = Operation::Input("".into());
        let mut node = Node::new(input, &[], shape, captured.tensor.dtype, Class::Tensor);
        node.captured = Some(Arc::new(captured));
        Arc::new(node).into()
    }
}

fn tensor(
    operation: Operation,
    arguments: &[&Arc<Node>],
    shape: Shape,
    dtype: DType,
) -> Result<Arc<Node>> {
    match shape.len() {
        rank if rank > MAX_RANK => Err(Error::RankTooHigh { rank }),
        _ => Ok(Arc::new(Node::new(operation, arguments, shape, dtype, Class::Tensor))),
    }
}

impl TensorRef {
    /// Starts a lazy expression that borrows this tensor.
    pub fn lazy(&self) -> Expr<'_> {
        self.into()
    }
}

impl From<Arc<Node>> for Expr<'_> {
    fn from(node: Arc<Node>) -> Self {
        Expr { node: Ok(node), borrows: PhantomData }
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] $type:ty, |$from:ident| $expr:expr;)*) => {$(
        impl<'a, $($generics)*> From<$type> for Expr<'a> {
            fn from($from: $type) -> Self {
                $expr
            }
        }
    )*};
}

conversions! {
    [] &Expr<'a>, |expr| expr.clone();
    [] View<'a>, |view| Expr::capture(Captured { tensor: view.raw, _owner: None });
    [] Tensor, |owned| Expr::capture(Captured { tensor: owned.raw, _owner: Some(owned.storage) });
    [] &'a TensorRef, |tensor| tensor.view().into();
    [Storage] &'a TensorBase<Storage>, |tensor| tensor.view().into();
    [] Scalar, |value| Node::constant(value).into();
    [] Dim, |dim| dim.0.into();
    [] &Dim, |dim| dim.clone().into();
}

macro_rules! numbers {
    ($($type:ty),*) => { conversions! { $([] $type, |value| Scalar::from(value).into();)* } };
}

numbers!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
numbers!(crate::Complex<f32>, crate::Complex<f64>);

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.node {
            Ok(node) => write!(f, "{}{:?}", node.dtype, node.shape),
            Err(error) => write!(f, "error: {error}"),
        }
    }
}
