//! `axiswise reduce`.

mod operation;
mod print;

use crate::{
    console::Console,
    files::save_npy,
    inputs::{ReadOptions, for_each_tensor},
};
use anyhow::{Result, bail, ensure};
use axiswise::{Context, Error};
use operation::Operation;
use print::print;
use std::{path::PathBuf, slice};

/// How many names an error offers to choose from.
const NAMES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Reduce {
    #[command(flatten)]
    operation: Operation,
    /// A .safetensors, .npy or .npz file, a folder of them, or a shard index
    file: PathBuf,
    /// The tensor to reduce, if there are several
    #[arg(long, value_name = "NAME")]
    tensor: Option<String>,
    /// Save the result as .npy instead of printing it
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
    #[command(flatten)]
    read: ReadOptions,
}

/// The library's remedy is an option that the command lacks.
fn for_the_command(mut error: Error) -> Error {
    if let Error::EmptyReduction { remedy, .. } = &mut error {
        *remedy = "choose axes whose lanes have elements";
    }
    error
}

impl Reduce {
    pub fn run(&self, console: &Console) -> Result<()> {
        let context = Context::global()?;
        self.operation.check_options()?;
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
                result = Some(self.operation.apply(context, &view).map_err(for_the_command)?);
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
}
