//! Files and folders as lists of named views. Nothing here trusts a header or prints.

mod array;
mod descr;
mod find;
mod index;
mod json;
mod mapping;
mod npy;
mod npy_header;
mod npz;
mod safetensors;
mod save;

pub use array::Array;
pub use descr::RawDType;
pub use find::find;
pub use save::save_npy;

use anyhow::{Result, bail};
use memmap2::Mmap;
use std::{borrow::Cow, path::Path};

const PICKLE: &str = "a pickle, as torch.save writes, which is never opened because it can run \
    code; convert it with safetensors.torch.save_file(torch.load(PATH, weights_only=True), \
    \"model.safetensors\")";

type Visit<'v, 'a> = &'v mut dyn FnMut(Entry<'a>) -> Result<()>;

/// A mapped file of tensors.
pub struct TensorFile {
    bytes: Mmap,
    stem: String,
}

impl TensorFile {
    pub fn open(path: &Path) -> Result<Self> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(TensorFile { bytes: mapping::open(path)?, stem })
    }

    /// Visits the tensors in the file's order, keeping no list: a header may name millions.
    /// The content decides the format, whatever the file is called.
    pub fn for_each_entry<'a>(&'a self, visit: Visit<'_, 'a>) -> Result<()> {
        match &self.bytes[..] {
            [] => bail!("the file is empty; save or download it again"),
            bytes if npy_header::has_magic(bytes) => npy::for_each_entry(bytes, &self.stem, visit),
            // Before the short signatures, which a header's length can happen to spell.
            bytes if safetensors::is_likely(bytes) => safetensors::for_each_entry(bytes, visit),
            bytes @ [b'P', b'K', ..] => npz::for_each_entry(bytes, visit),
            [0x80, 2..=5, ..] => bail!(PICKLE),
            bytes if bytes.starts_with(b"version https://git-lfs") => {
                bail!("a Git LFS pointer, not the data; run `git lfs pull`")
            }
            bytes if bytes.starts_with(b"GGUF") => {
                bail!("GGUF is not supported; use the model's .safetensors files")
            }
            bytes if bytes.len() <= 8 => bail!(truncated("a header", 9, bytes.len())),
            _ => bail!("not a .safetensors, .npy or .npz file: it starts like none of them"),
        }
    }
}

/// A tensor's name and place in a file.
pub struct Entry<'a> {
    pub name: Cow<'a, str>,
    source: Source<'a>,
}

enum Source<'a> {
    Safetensors(safetensors::Record, &'a [u8]),
    Npy(npy_header::Header, &'a [u8]),
    Npz(npz::Member<'a>),
}

impl<'a> Entry<'a> {
    /// How much of the file the tensor takes.
    pub fn stored_bytes(&self) -> u64 {
        match &self.source {
            Source::Safetensors(_, bytes) | Source::Npy(_, bytes) => bytes.len() as u64,
            Source::Npz(member) => member.stored.len() as u64,
        }
    }

    /// Makes the data ready to view. Slow work tells `progress` how many stored bytes it has read.
    pub fn load(&self, raw_dtype: &RawDType, progress: &dyn Fn(u64)) -> Result<Array<'a>> {
        let array = match &self.source {
            Source::Safetensors(record, bytes) => record.array(bytes)?,
            Source::Npy(header, bytes) => {
                Array::new(header.layout(raw_dtype)?, array::Bytes::Borrowed(bytes))
            }
            Source::Npz(member) => member.load(raw_dtype, progress)?,
        };
        raw_dtype.note_read(array.dtype());
        Ok(array)
    }
}

fn truncated(what: &str, needed: u64, present: usize) -> String {
    format!(
        "truncated, or the header is wrong: {what} needs {needed} bytes and {present} are there; \
         save or download the file again"
    )
}
