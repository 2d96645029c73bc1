//! A shard index, such as `model.safetensors.index.json`: which file holds each tensor.

use super::{TensorFile, json, mapping};
use anyhow::{Context as _, Result, ensure};
use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    path::{Component, Path, PathBuf},
};

const MAX_SHARDS: usize = 100_000;

/// The index's shards in the order of their names, after an error if one lacks a promised tensor.
pub fn shards(index: &Path) -> Vec<Result<PathBuf>> {
    let place = || index.display().to_string();
    let folder = index.parent().unwrap_or(index);
    match mapping::open(index).and_then(|text| read(&text, folder)).with_context(place) {
        Ok((shards, check)) => {
            let error = check.with_context(place).err();
            error.into_iter().map(Err).chain(shards.into_iter().map(Ok)).collect()
        }
        Err(error) => vec![Err(error)],
    }
}

/// The shards, and whether they hold what the index says.
fn read(text: &[u8], folder: &Path) -> Result<(Vec<PathBuf>, Result<()>)> {
    let mut weight_map = None;
    json::for_each_member(text, |key, value| {
        weight_map = weight_map.or((key == "weight_map").then_some(value));
        Ok(())
    })?;
    let weight_map =
        weight_map.context("not a shard index: it has no weight_map; give the model's folder")?;

    let hasher = RandomState::new();
    let mut contents = BTreeMap::new();
    let mut check = Ok(());
    json::for_each_member(weight_map.get().as_bytes(), |name, shard| {
        let shard: PathBuf = json::parse(shard)?;
        ensure!(
            shard.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)),
            "shard {} is outside the index's folder; give that file itself",
            shard.display()
        );
        let path = folder.join(shard);
        let held = contents.entry(path.clone()).or_insert_with(|| hashed_names(&path, &hasher));
        // A shard that cannot be listed is reported when it is read.
        let lacking = |held: &Vec<u64>| held.binary_search(&hasher.hash_one(&name)).is_err();
        if check.is_ok() && held.as_ref().is_some_and(lacking) {
            check = Err(anyhow::anyhow!("the index is wrong: {name} is not in {}", path.display()));
        }
        ensure!(contents.len() <= MAX_SHARDS, "the index is over the limit of {MAX_SHARDS} shards");
        Ok(())
    })?;
    ensure!(!contents.is_empty(), "the index's weight_map is empty");
    Ok((contents.into_keys().collect(), check))
}

/// Sorted hashes, as the names themselves could fill the memory budget.
fn hashed_names(shard: &Path, hasher: &RandomState) -> Option<Vec<u64>> {
    let mut hashes = Vec::new();
    let file = TensorFile::open(shard).ok()?;
    let listed = file.for_each_entry(&mut |entry| {
        hashes.push(hasher.hash_one(&entry.name));
        Ok(())
    });
    hashes.sort_unstable();
    listed.ok().map(|()| hashes)
}
