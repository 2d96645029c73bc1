//! Read-only memory maps.

use anyhow::{Context as _, Result, ensure};
use memmap2::Mmap;
use std::{fs::File, path::Path};

pub fn open(path: &Path) -> Result<Mmap> {
    // Asked before opening, which would wait for a named pipe's writer.
    let is_file = path.metadata()?.is_file();
    ensure!(is_file, "a pipe, device or folder cannot be mapped; save the data to a file first");
    map(&File::open(path)?)
}

#[allow(unsafe_code)]
pub fn map(file: &File) -> Result<Mmap> {
    // SAFETY: the bytes hold still unless another program rewrites the file during the run, which
    // no reader can prevent and the manual warns of. Headers are checked against the map's length.
    unsafe { Mmap::map(file) }.context("cannot map the file")
}
