//! `axiswise diff`.

mod measure;
mod report;

use crate::{
    console::Console,
    files::{self, Array, Entry, RawDType, TensorFile},
    inputs::ReadOptions,
};
use anyhow::{Context as _, Result};
use axiswise::{Context, TensorRef};
use measure::{Errors, Tolerance};
use report::{Report, Row, Side, Status};
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Diff {
    /// A .safetensors, .npy or .npz file, a folder of them, or a shard index
    a: PathBuf,
    /// The reference, which relative errors divide by
    b: PathBuf,
    #[command(flatten)]
    tolerance: Tolerance,
    /// Print a JSON array with an object for each tensor
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadOptions,
}

type Located<'a> = (&'a Path, Entry<'a>);

fn open(path: &Path) -> Result<Vec<(PathBuf, TensorFile)>> {
    let open = |path: PathBuf| {
        let file = TensorFile::open(&path).with_context(|| path.display().to_string())?;
        Ok((path, file))
    };
    files::find(path).into_iter().map(|path| open(path?)).collect()
}

fn list(files: &[(PathBuf, TensorFile)]) -> Result<Vec<Located<'_>>> {
    let mut entries = Vec::new();
    for (path, file) in files {
        let listed = file.for_each_entry(&mut |entry| {
            entries.push((&**path, entry));
            Ok(())
        });
        listed.with_context(|| path.display().to_string())?;
    }
    Ok(entries)
}

fn load<'a>((path, entry): &Located<'a>, raw_dtype: &RawDType) -> Result<Array<'a>> {
    entry.load(raw_dtype, &|_| ()).with_context(|| format!("{}: {}", path.display(), entry.name))
}

/// The tensors of `a` in order, each with the next of its name in `b`, then what is left of `b`.
fn pair<'e, 'a>(a: &'e [Located<'a>], b: &'e [Located<'a>]) -> Vec<[Option<&'e Located<'a>>; 2]> {
    // A lone array is only named after its file.
    if let ([a], [b]) = (a, b)
        && [a, b].iter().any(|(path, entry)| path.file_stem() == Some(entry.name.as_ref().as_ref()))
    {
        return vec![[Some(a), Some(b)]];
    }
    let mut places = HashMap::<&str, VecDeque<usize>>::new();
    for (place, (_, entry)) in b.iter().enumerate() {
        places.entry(&entry.name).or_default().push_back(place);
    }
    let mut left: Vec<_> = b.iter().map(Some).collect();
    let mut partner = |name: &str| left[places.get_mut(name)?.pop_front()?].take();
    let mut pairs: Vec<_> = a.iter().map(|a| [Some(a), partner(&a.1.name)]).collect();
    pairs.extend(left.into_iter().flatten().map(|b| [None, Some(b)]));
    pairs
}

impl Diff {
    pub fn run(&self, console: &Console) -> Result<()> {
        // A bad setting is one error here, not one for each tensor.
        Context::global()?;
        // With a file unread, its tensors would seem to be missing, so that ends the comparison.
        let files = [open(&self.a)?, open(&self.b)?];
        let (a, b) = (list(&files[0])?, list(&files[1])?);
        let bytes = |(_, entry): &Located<'_>| entry.stored_bytes();
        console.start_progress(a.iter().chain(&b).map(bytes).sum());

        let (raw_dtype, pairs) = (&RawDType::new(self.read.dtype), pair(&a, &b));
        let (mut report, mut position, mut differing) =
            (Report::new(console.stdout(), self.json), 0, 0);
        for pair in &pairs {
            let name = pair.iter().flatten().next().map_or("", |(_, entry)| &entry.name);
            console.set_activity(name);
            match self.compare(name, *pair, raw_dtype) {
                Ok(row) => {
                    differing += usize::from(!matches!(row.status, Status::Equal | Status::Close));
                    report.row(&row);
                }
                Err(error) => console.report(&error),
            }
            position += pair.iter().flatten().copied().map(bytes).sum::<u64>();
            console.set_progress(position);
        }
        console.end_progress();
        // A reader that stops early, such as `head`, must not turn a difference into success.
        let written = report.finish();
        if differing > 0 {
            let total = pairs.len();
            console.report(&anyhow::anyhow!("{differing} of {total} tensors differ"));
        }
        Ok(written?)
    }

    fn compare<'n>(
        &self,
        name: &'n str,
        pair: [Option<&Located<'_>>; 2],
        raw_dtype: &RawDType,
    ) -> Result<Row<'n>> {
        let [a, b] = pair.map(|side| side.map(|side| load(side, raw_dtype)).transpose());
        let (a, b) = (a?, b?);
        let [a, b] = [&a, &b].map(|array| array.as_ref().map(|array| array.view()).transpose());
        let (a, b) = (a?, b?);
        let (status, errors) = match (&a, &b) {
            (_, None) => (Status::OnlyInA, None),
            (None, _) => (Status::OnlyInB, None),
            (Some(a), Some(b)) if a.shape() != b.shape() => (Status::ShapeDiffers, None),
            (Some(a), Some(b)) => {
                let errors = Errors::between(a, b, self.tolerance).context(name.to_owned())?;
                let status = match (errors.unequal, errors.beyond) {
                    (0, _) => Status::Equal,
                    (_, 0) => Status::Close,
                    _ => Status::Differs,
                };
                (status, Some(errors))
            }
        };
        let side = |x: &TensorRef| Side { dtype: x.dtype().name(), shape: x.shape().to_vec() };
        Ok(Row { name, status, a: a.as_deref().map(side), b: b.as_deref().map(side), errors })
    }
}
