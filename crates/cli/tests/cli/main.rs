//! Runs the binary on files that the tests write.

mod diff;
mod folders;
mod npy;
mod npz;
mod reduce;
mod safetensors;
mod stats;
mod support;
mod writers;
