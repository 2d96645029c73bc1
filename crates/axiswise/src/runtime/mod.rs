//! What operations run on: an instruction set, threads and memory.

mod allocation;
mod board;
mod buffer;
mod buffer_pool;
mod context;
mod cores;
mod executor;
mod sync;
mod tasks;
mod thread_pool;
#[cfg(test)]
mod thread_pool_tests;

pub use buffer::Buffer;
pub use context::{Context, ContextBuilder, MAX_THREADS};
pub use executor::Executor;
pub(crate) use tasks::{Shared, share_start};
