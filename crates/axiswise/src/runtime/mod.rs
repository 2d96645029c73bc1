//! What operations run on: an instruction set, threads and memory.

mod allocation;
mod buffer;
mod buffer_pool;
mod context;
mod executor;
mod tasks;
mod thread_pool;

pub use buffer::Buffer;
pub use context::{Context, ContextBuilder, MAX_THREADS};
pub use executor::Executor;
pub(crate) use tasks::Shared;
