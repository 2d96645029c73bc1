//! `axiswise stats`.

mod json;
mod table;

use crate::{
    console::Console,
    inputs::{ReadOptions, for_each_tensor},
};
use anyhow::Result;
use axiswise::{Bins, Context, DType, Summary, TensorRef};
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
    /// Draw the distribution of each tensor's finite values, from min to max [default: 24 bins]
    #[arg(long, value_name = "BINS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "24", value_parser = clap::value_parser!(u16).range(1..))]
    histogram: Option<u16>,
    #[command(flatten)]
    read: ReadOptions,
}

struct Row<'a> {
    file: &'a Path,
    name: &'a str,
    dtype: DType,
    shape: &'a [usize],
    summary: Summary,
    /// Present if asked for. Inside, a tensor that has no extremes has none.
    histogram: Option<Option<Distribution>>,
}

#[derive(serde::Serialize)]
struct Distribution {
    edges: Vec<f64>,
    counts: Vec<i64>,
}

impl Distribution {
    fn of(x: &TensorRef, summary: &Summary, bins: u16) -> Result<Option<Self>> {
        let Some((min, max)) = summary.min.zip(summary.max) else { return Ok(None) };
        let found = x.histogram(Bins::within(bins.into(), min.to_f64(), max.to_f64()))?;
        Ok(Some(Distribution { edges: found.edges.to_vec()?, counts: found.counts.to_vec()? }))
    }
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
            let histogram = self.histogram.map(|bins| Distribution::of(&view, &summary, bins));
            let (dtype, shape, histogram) = (view.dtype(), view.shape(), histogram.transpose()?);
            Ok(report.row(&Row { file, name, dtype, shape, summary, histogram })?)
        })?;
        Ok(report.finish()?)
    }
}
