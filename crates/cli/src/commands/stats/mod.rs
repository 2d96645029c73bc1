//! `axiswise stats`.

mod json;
mod table;

use crate::{
    console::Console,
    inputs::{ReadOptions, for_each_tensor},
};
use anyhow::Result;
use axiswise::{Context, DType, Summary};
use std::{
    io,
    path::{Path, PathBuf},
};

#[derive(clap::Args)]
pub struct Stats {
    /// .safetensors, .npy or .npz files, folders of them, or shard indexes
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Print a JSON array with an object for each tensor
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadOptions,
}

struct Row<'a> {
    file: &'a Path,
    name: &'a str,
    dtype: DType,
    shape: &'a [usize],
    summary: Summary,
}

/// An output format. Rows are written as they come, so memory does not grow with their number.
trait Report {
    fn row(&mut self, row: &Row<'_>) -> io::Result<()>;
    fn finish(&mut self) -> io::Result<()>;
}

impl Stats {
    pub fn run(&self, console: &Console) -> Result<()> {
        // A bad setting is one error here, not one for each tensor.
        Context::global()?;
        let report: &mut dyn Report = match self.json {
            true => &mut json::Json::new(console.stdout()),
            false => &mut table::Table::new(console.stdout()),
        };
        for_each_tensor(&self.paths, &self.read, console, |tensor| {
            let array = tensor.load()?;
            let view = array.view()?;
            let (file, name, summary) = (tensor.file, tensor.name(), view.summary()?);
            Ok(report.row(&Row {
                file,
                name,
                dtype: view.dtype(),
                shape: view.shape(),
                summary,
            })?)
        })?;
        Ok(report.finish()?)
    }
}
