//! What the subcommands share: a walk over the tensors that their arguments name.

use crate::{
    console::Console,
    files::{self, Array, Entry, RawDType, TensorFile},
};
use anyhow::Result;
use axiswise::DType;
use std::path::{Path, PathBuf};

/// How to read files.
#[derive(clap::Args, Default)]
pub struct ReadOptions {
    /// The dtype of .npy and .npz data whose header says only "raw bytes", as for most of
    /// ml_dtypes' types. Example: f8e4m3
    #[arg(long)]
    pub dtype: Option<DType>,
}

/// A tensor that has been found, and is read only on demand.
pub struct Found<'a> {
    pub file: &'a Path,
    entry: Entry<'a>,
    raw_dtype: &'a RawDType,
    progress: &'a dyn Fn(u64),
}

impl Found<'_> {
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    pub fn load(&self) -> Result<Array<'_>> {
        self.entry.load(self.raw_dtype, self.progress)
    }
}

/// Visits every tensor under `paths`, showing progress. What goes wrong with a file or in a visit
/// is reported and hides nothing else; only a failure of standard output ends the walk.
pub fn for_each_tensor(
    paths: &[PathBuf],
    options: &ReadOptions,
    console: &Console,
    mut visit: impl FnMut(&Found<'_>) -> Result<()>,
) -> Result<()> {
    let report_or_stop = |outcome: Result<()>, place: &dyn Fn() -> String| match outcome {
        Err(error) if !console.is_closed() => {
            console.report(&error.context(place()));
            Ok(())
        }
        other => other,
    };
    let found = paths.iter().flat_map(|path| files::find(path));
    let paths: Vec<_> =
        found.filter_map(|file| file.map_err(|e| console.report(&e)).ok()).collect();
    let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
    console.start_progress(paths.iter().map(size).sum());

    let raw_dtype = &RawDType::new(options.dtype);
    let mut finished = 0;
    for path in &paths {
        let mut position = finished;
        let outcome = TensorFile::open(path).and_then(|file| {
            file.for_each_entry(&mut |entry| {
                console.set_activity(&entry.name);
                let start = position;
                position += entry.stored_bytes();
                let progress = &|read| console.set_progress(start + read);
                let tensor = Found { file: path, entry, raw_dtype, progress };
                let outcome = visit(&tensor);
                console.set_progress(position);
                report_or_stop(outcome, &|| format!("{}: {}", path.display(), tensor.name()))
            })
        });
        report_or_stop(outcome, &|| path.display().to_string())?;
        finished += size(path);
    }
    console.end_progress();
    if let Some(dtype) = raw_dtype.unused().filter(|_| !console.has_failed()) {
        console.warn(format_args!("--dtype {dtype} was not used: the headers name their dtypes"));
    }
    Ok(())
}
