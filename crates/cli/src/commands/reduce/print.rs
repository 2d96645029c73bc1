//! A result as text.

use crate::text::complex;
use axiswise::{DType, Scalar, TensorRef};
use std::io::{self, Write};

/// Prints every value, as nested lists with a line for each run along the last axis.
pub fn print(tensor: &TensorRef, out: &mut impl Write) -> io::Result<()> {
    if tensor.is_empty() {
        write!(out, "[]")?;
    } else {
        print_nested(tensor.shape(), 0, &mut tensor.scalars(), tensor.dtype(), out)?;
    }
    writeln!(out)?;
    out.flush()
}

fn print_nested(
    shape: &[usize],
    depth: usize,
    values: &mut impl Iterator<Item = Scalar>,
    dtype: DType,
    out: &mut impl Write,
) -> io::Result<()> {
    let Some((&extent, inner)) = shape.split_first() else {
        return values.next().map_or(Ok(()), |value| print_value(value, dtype, out));
    };
    write!(out, "[")?;
    for index in 0..extent {
        match index {
            0 => {}
            _ if inner.is_empty() => write!(out, ", ")?,
            _ => write!(out, ",\n{:1$}", "", depth + 1)?,
        }
        print_nested(inner, depth + 1, values, dtype, out)?;
    }
    write!(out, "]")
}

/// Floats get the fewest digits that read back as the same f32, or f64 if they are that wide.
fn print_value(value: Scalar, dtype: DType, out: &mut impl Write) -> io::Result<()> {
    let digits = |value: f64| match dtype.real() {
        DType::F64 => format!("{value:?}"),
        _ => format!("{:?}", value as f32),
    };
    match value {
        Scalar::Float(value) => write!(out, "{}", digits(value)),
        Scalar::Complex(z) => write!(out, "{}", complex(z, digits)),
        exact => write!(out, "{exact}"),
    }
}
