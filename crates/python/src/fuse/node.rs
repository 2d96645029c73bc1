//! An expression, as the tracer builds it.

use crate::errors::{Failure, Outcome};
use crate::{dtypes, exchange::Exchange, input};
use axiswise::{Along, Conversion, DType, Dim, Expr, Op, Over, Quantiles, Row, Scalar};
use pyo3::prelude::*;

#[pyclass(frozen, name = "_Node", module = "axiswise._native")]
pub struct Node(pub Expr<'static>);

type Nodes<'py> = Vec<Bound<'py, Node>>;

/// Raises the expression's error at the line that made it.
fn checked(expr: Expr<'static>) -> Outcome<Node> {
    expr.dtype()?;
    Ok(Node(expr))
}

fn expr(node: Option<&Node>) -> Option<Expr<'static>> {
    node.map(|node| node.0.clone())
}

fn dims(sizes: Nodes<'_>) -> Outcome<Vec<Dim>> {
    sizes.iter().map(|size| Ok(Dim::try_from(&size.get().0)?)).collect()
}

fn optional_dtype(dtype: Option<&Bound<'_, PyAny>>) -> Outcome<Option<DType>> {
    dtype.map(|dtype| dtypes::requested(dtype.as_borrowed())).transpose()
}

fn over(
    axes: Option<Vec<isize>>,
    keepdims: bool,
    dtype: Option<&Bound<'_, PyAny>>,
) -> Outcome<Over<'static>> {
    Ok(axes.map_or(Over::all(), Over::axes).keepdims(keepdims).dtype(optional_dtype(dtype)?))
}

fn number(object: &Bound<'_, PyAny>) -> Outcome<Scalar> {
    input::number(object.as_borrowed())?.ok_or_else(|| Failure::of_type("give a Python number"))
}

#[pymethods]
impl Node {
    /// Each axis that is not 1 gets a symbol of its own.
    #[staticmethod]
    fn placeholder(name: &str, like: &Bound<'_, PyAny>) -> Outcome<Node> {
        let exchange = Exchange::new(like.py());
        let x = exchange.view(like.as_borrowed())?;
        let size = |(axis, &extent): (usize, &usize)| match extent {
            1 => Dim::from(1),
            _ => Dim::from(format!("{name}.shape[{axis}]").as_str()),
        };
        checked(Expr::placeholder(name, x.dtype(), x.shape().iter().enumerate().map(size)))
    }

    #[staticmethod]
    fn parameter(name: &str) -> Node {
        Node(Expr::parameter(name))
    }

    /// A number, or a copy of an array.
    #[staticmethod]
    fn constant(value: &Bound<'_, PyAny>) -> Outcome<Node> {
        if let Some(number) = input::number(value.as_borrowed())? {
            return checked(number.into());
        }
        let exchange = Exchange::new(value.py());
        let x = exchange.view(value.as_borrowed())?;
        checked(match x.scalars().next() {
            Some(number) if x.rank() == 0 => Expr::from(number).astype(x.dtype()),
            _ => x.to_tensor()?.into(),
        })
    }

    #[staticmethod]
    fn map(name: &str, operands: Nodes<'_>) -> Outcome<Node> {
        let op = Op::all().find(|op| op.name() == name);
        let op = op.ok_or_else(|| Failure::of_value(format!("unknown operation {name}")))?;
        checked(Expr::map(op, &operands.iter().map(|node| &node.get().0).collect::<Vec<_>>()))
    }

    #[staticmethod]
    fn operations() -> Vec<(&'static str, usize)> {
        Op::all().map(|op| (op.name(), op.arity())).collect()
    }

    #[getter]
    fn dtype(&self) -> Outcome<&'static str> {
        Ok(self.0.dtype()?.numpy_name())
    }

    #[getter]
    fn ndim(&self) -> Outcome<usize> {
        Ok(self.0.shape()?.len())
    }

    /// Each extent, and its value if that is fixed.
    #[getter]
    fn shape(&self) -> Outcome<Vec<(Node, Option<usize>)>> {
        Ok(self.0.shape()?.iter().map(|dim| (Node(dim.into()), dim.fixed())).collect())
    }

    #[getter]
    fn is_weak(&self) -> bool {
        self.0.is_weak()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }

    fn clip(&self, low: Option<&Node>, high: Option<&Node>) -> Outcome<Node> {
        checked(self.0.clip_open(expr(low), expr(high)))
    }

    fn astype(&self, dtype: &Bound<'_, PyAny>, saturate: bool) -> Outcome<Node> {
        checked(
            self.0
                .astype(Conversion::to(dtypes::requested(dtype.as_borrowed())?).saturate(saturate)),
        )
    }

    #[allow(clippy::too_many_arguments, reason = "they are a reduction's options")]
    fn reduce(
        &self,
        name: &str,
        axes: Option<Vec<isize>>,
        keepdims: bool,
        dtype: Option<&Bound<'_, PyAny>>,
        correction: f64,
        initial: Option<&Bound<'_, PyAny>>,
        mask: Option<&Node>,
    ) -> Outcome<Node> {
        let mut over = over(axes, keepdims, dtype)?.correction(correction);
        if let Some(initial) = initial {
            over = over.initial(number(initial)?);
        }
        checked(match expr(mask) {
            Some(mask) => self.0.reduce_where(name.parse()?, over, mask),
            None => self.0.reduce(name.parse()?, over),
        })
    }

    fn scan(
        &self,
        name: &str,
        axis: isize,
        dtype: Option<&Bound<'_, PyAny>>,
        flags: [bool; 3],
    ) -> Outcome<Node> {
        let [exclusive, reverse, include_initial] = flags;
        let along = Along::axis(axis).dtype(optional_dtype(dtype)?).exclusive(exclusive);
        checked(self.0.scan(name.parse()?, along.reverse(reverse).include_initial(include_initial)))
    }

    fn normalize(
        &self,
        name: &str,
        axis: isize,
        eps: f64,
        weight: Option<&Node>,
        bias: Option<&Node>,
    ) -> Outcome<Node> {
        checked(self.0.normalize_with(
            name.parse()?,
            Row::axis(axis).eps(eps),
            expr(weight),
            expr(bias),
        ))
    }

    fn top_k(&self, k: usize, axis: isize, largest: bool) -> Outcome<(Node, Node)> {
        let (values, indices) =
            if largest { self.0.top_k(k, axis) } else { self.0.bottom_k(k, axis) };
        Ok((checked(values)?, checked(indices)?))
    }

    /// The result has a first axis for the `fractions`.
    fn quantile(
        &self,
        fractions: Vec<f64>,
        method: &str,
        skips_nan: bool,
        axes: Option<Vec<isize>>,
        keepdims: bool,
        dtype: Option<&Bound<'_, PyAny>>,
    ) -> Outcome<Node> {
        let (q, over) =
            (Quantiles::from(&fractions[..]).method(method.parse()?), over(axes, keepdims, dtype)?);
        checked(if skips_nan { self.0.nanquantile(q, over) } else { self.0.quantile(q, over) })
    }

    fn permute(&self, axes: Vec<isize>) -> Outcome<Node> {
        checked(self.0.permute(&axes))
    }

    fn unsqueeze(&self, axis: isize) -> Outcome<Node> {
        checked(self.0.unsqueeze(axis))
    }

    fn squeeze(&self, axis: isize) -> Outcome<Node> {
        checked(self.0.squeeze(axis))
    }

    fn slice(&self, axis: isize, start: isize, end: Option<isize>, step: isize) -> Outcome<Node> {
        checked(self.0.slice(axis, start..end.unwrap_or(isize::MAX), step))
    }

    fn index(&self, axis: isize, index: isize) -> Outcome<Node> {
        checked(self.0.index(axis, index))
    }

    fn reshape(&self, shape: Nodes<'_>) -> Outcome<Node> {
        checked(self.0.reshape(dims(shape)?))
    }

    fn broadcast(&self, shape: Nodes<'_>) -> Outcome<Node> {
        checked(self.0.broadcast(dims(shape)?))
    }
}
