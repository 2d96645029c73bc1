//! Writes a tensor as .npy, all of it or nothing.

use super::npy_header;
use anyhow::{Context as _, Result};
use axiswise::{Context, Order, TensorRef};
use std::{
    fs::{File, OpenOptions},
    io::{self, ErrorKind, Write},
    path::Path,
};

/// Saves a tensor in row-major order, unless it is column-major.
pub fn save_npy(path: &Path, tensor: &TensorRef) -> Result<()> {
    let (transposed, copy) = (tensor.view().transpose(), &mut None);
    let (order, data) = match (tensor.as_bytes(), transposed.as_bytes()) {
        (Some(data), _) => (Order::RowMajor, data),
        (None, Some(data)) => (Order::ColumnMajor, data),
        (None, None) => {
            let copy = copy.insert(Context::global()?.copy(tensor, Order::RowMajor)?);
            (Order::RowMajor, copy.as_bytes().expect("a row-major copy"))
        }
    };
    let header = npy_header::encode(tensor.dtype(), tensor.shape(), order);
    replace(path, |file| file.write_all(&header).and_then(|()| file.write_all(data)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a file beside `path`, and renames it over `path` only once it is safely stored.
fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // Opening first respects a read-only file, which a rename would not.
    let (target, permissions) = match OpenOptions::new().write(true).open(path) {
        // A pipe or device has nothing to keep, and must not be renamed over.
        Ok(mut existing) if !existing.metadata()?.is_file() => return write(&mut existing),
        Ok(existing) => (path.canonicalize()?, Some(existing.metadata()?.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    // `File::create_new` gives the usual permissions; a temporary file's default is private.
    let mut draft = tempfile::Builder::new()
        .prefix(".axiswise-")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}
