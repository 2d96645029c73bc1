//! Each target is a `fn(&[u8])` that panics on a fault, and is fed seeded mutations of its samples.
//! `AXISWISE_FUZZ_SECONDS` runs each for that long, and `AXISWISE_FUZZ_SEED` picks other inputs.
#![cfg(unix)]
#![allow(unsafe_code)]

mod calls;
mod campaign;
mod descriptors;
mod files;
mod graphs;
#[cfg(fuzzing)]
mod guided;
mod mutate;
#[path = "../../../axiswise/tests/support/pages.rs"]
mod pages;
mod tape;
mod views;
#[path = "../../../cli/tests/cli/writers.rs"]
#[allow(dead_code, reason = "the command's tests use the rest")]
mod writers;

use campaign::{fuzz, noise};

#[test]
fn tensor_files() {
    fuzz(files::tensor_file, files::tensor_samples(), 6000);
}

#[test]
fn archive_members() {
    fuzz(files::archive_member, files::npy_samples(), 2000);
}

#[test]
fn safetensors_headers() {
    fuzz(files::safetensors_header, files::header_samples(), 4000);
}

#[test]
fn shard_indexes() {
    fuzz(files::shard_index, files::index_samples(), 2000);
}

#[test]
fn views() {
    fuzz(views::view, noise(), 60_000);
}

#[test]
fn dlpack_descriptors() {
    fuzz(descriptors::dlpack, noise(), 30_000);
}

#[test]
fn hodu_metadata() {
    fuzz(descriptors::hodu, noise(), 30_000);
}

#[test]
fn expression_graphs() {
    fuzz(graphs::graph, noise(), 30_000);
}
