//! From an argument to the tensor files that it stands for.

use super::{PICKLE, index};
use anyhow::{Context as _, Result, anyhow};
use std::{
    io,
    path::{Path, PathBuf},
};

const TENSOR_ENDINGS: [&str; 3] = [".safetensors", ".npy", ".npz"];
const PICKLE_ENDINGS: [&str; 5] = [".bin", ".pt", ".pth", ".ckpt", ".pkl"];

/// The files that `path` stands for: itself, a shard index's shards, or all those in a folder and
/// below it. Each error names its own path.
pub fn find(path: &Path) -> Vec<Result<PathBuf>> {
    if path.is_dir() {
        in_folder(path)
    } else if ends_with(path, &[".json"]) {
        index::shards(path)
    } else {
        vec![Ok(path.to_owned())]
    }
}

fn in_folder(folder: &Path) -> Vec<Result<PathBuf>> {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    list(folder, &mut files, &mut errors);
    let mut tensor_files = Vec::new();
    for file in &files {
        if ends_with(file, &TENSOR_ENDINGS) {
            tensor_files.push(file.clone());
        } else if ends_with(file, &[".safetensors.index.json"]) {
            // Only the index knows of a shard that is missing.
            for shard in index::shards(file) {
                match shard {
                    Ok(shard) => tensor_files.push(shard),
                    Err(error) => errors.push(error),
                }
            }
        }
    }
    tensor_files.sort();
    tensor_files.dedup();
    if tensor_files.is_empty() && errors.is_empty() {
        errors.push(match files.iter().filter(|file| ends_with(file, &PICKLE_ENDINGS)).min() {
            Some(pickle) => anyhow!("{}: by its name {PICKLE}", pickle.display()),
            None => anyhow!("{}: no .safetensors, .npy or .npz file is there", folder.display()),
        });
    }
    errors.into_iter().map(Err).chain(tensor_files.into_iter().map(Ok)).collect()
}

/// Links to files count, as a Hugging Face cache holds nothing else. Links to folders, which may
/// loop, do not; nor do hidden names, under which that cache and macOS keep look-alikes.
fn list(folder: &Path, files: &mut Vec<PathBuf>, errors: &mut Vec<anyhow::Error>) {
    let listed = folder.read_dir().and_then(|entries| {
        for entry in entries {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            match entry.file_type()?.is_dir() {
                true => list(&entry.path(), files, errors),
                false => files.push(entry.path()),
            }
        }
        io::Result::Ok(())
    });
    errors.extend(listed.with_context(|| folder.display().to_string()).err());
}

fn ends_with(path: &Path, endings: &[&str]) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}
