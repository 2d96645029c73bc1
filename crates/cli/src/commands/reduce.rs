//! `axiswise reduce`.

use crate::{
    console::Console,
    files::save_npy,
    inputs::{ReadOptions, for_each_tensor},
};
use anyhow::{Result, bail, ensure};
use axiswise::{Context, DType, Over, Reduction, Scalar, TensorRef};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::{
    io::{self, Write},
    path::PathBuf,
    slice,
};

/// How many names an error offers to choose from.
const NAMES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Reduce {
    /// The reduction
    #[arg(value_parser = reductions())]
    op: Reduction,
    /// A .safetensors, .npy or .npz file, a folder of them, or a shard index
    file: PathBuf,
    /// The tensor to reduce, if there are several
    #[arg(long, value_name = "NAME")]
    tensor: Option<String>,
    /// The axes to reduce; negative ones count from the last [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    axis: Option<Vec<isize>>,
    /// Keep each reduced axis, with length 1
    #[arg(long)]
    keepdims: bool,
    /// For var and std: divide by the count minus this [default: 0]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    correction: Option<f64>,
    /// The result's dtype, such as f32 for the sum of a bf16 tensor
    #[arg(long, value_name = "DTYPE")]
    result_dtype: Option<DType>,
    /// Save the result as .npy instead of printing it
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
    #[command(flatten)]
    read: ReadOptions,
}

fn reductions() -> impl TypedValueParser<Value = Reduction> {
    PossibleValuesParser::new(Reduction::ALL.iter().map(|op| op.name()))
        .try_map(|name| name.parse())
}

impl Reduce {
    pub fn run(&self, console: &Console) -> Result<()> {
        let context = Context::global()?;
        let output = self.output.as_ref().and_then(|output| output.canonicalize().ok());
        let (mut names, mut total, mut matches) = (Vec::new(), 0, 0);
        let paths = slice::from_ref(&self.file);
        // A first walk reads only headers, so that a bad choice is refused before any work.
        for_each_tensor(paths, &ReadOptions::default(), console, |tensor| {
            if names.len() < NAMES_SHOWN {
                names.push(tensor.name().to_owned());
            }
            total += 1;
            matches += usize::from(self.selects(tensor.name()));
            Ok(())
        })?;
        if console.has_failed() {
            return Ok(());
        }
        self.check_choice(&names, total, matches)?;

        let mut result = None;
        for_each_tensor(paths, &self.read, console, |tensor| {
            if self.selects(tensor.name()) {
                let is_input = output.is_some() && output == tensor.file.canonicalize().ok();
                ensure!(!is_input, "the result would replace its input; give -o another name");
                let array = tensor.load()?;
                let view = array.view()?;
                result = Some(context.reduce(self.op, &view, self.over())?);
            }
            Ok(())
        })?;
        match (result, &self.output) {
            (Some(result), Some(path)) => save_npy(path, &result),
            (Some(result), None) => Ok(print(&result, &mut console.stdout())?),
            // The walk has reported why.
            (None, _) => Ok(()),
        }
    }

    fn selects(&self, name: &str) -> bool {
        self.tensor.as_ref().is_none_or(|wanted| wanted == name)
    }

    fn check_choice(&self, names: &[String], total: usize, matches: usize) -> Result<()> {
        let file = self.file.display();
        let mut choices = names.join(", ");
        if total > names.len() {
            choices += ", ... (`axiswise stats` lists all)";
        }
        match (&self.tensor, matches) {
            (_, 1) => Ok(()),
            _ if total == 0 => bail!("{file}: there are no tensors"),
            (None, _) => bail!("{file}: choose one of {total} tensors with --tensor: {choices}"),
            (Some(name), 0) => bail!("{file}: no tensor is named {name}; there are {choices}"),
            (Some(name), _) => {
                bail!("{file}: {matches} tensors are named {name}; give a file that has only one")
            }
        }
    }

    fn over(&self) -> Over<'static> {
        let mut over =
            self.axis.as_deref().map_or(Over::from(..), Over::axes).keepdims(self.keepdims);
        if let Some(correction) = self.correction {
            over = over.correction(correction);
        }
        if let Some(dtype) = self.result_dtype {
            over = over.dtype(dtype);
        }
        over
    }
}

/// Prints every value, as nested lists with a line for each run along the last axis.
fn print(tensor: &TensorRef, out: &mut impl Write) -> io::Result<()> {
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
        Scalar::Complex(z) => {
            let sign = if z.im.is_sign_negative() { '-' } else { '+' };
            write!(out, "{}{sign}{}j", digits(z.re), digits(z.im.abs()))
        }
        exact => write!(out, "{exact}"),
    }
}
