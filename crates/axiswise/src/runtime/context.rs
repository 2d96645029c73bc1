//! The settings and resources that operations share.

use super::{Buffer, Executor, buffer_pool::BufferPool, thread_pool::ThreadPool};
use crate::{DType, Error, Isa, Result};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{env, fmt, thread};

/// The most threads that a context takes.
pub const MAX_THREADS: usize = 1024;

const DEFAULT_POOL_LIMIT: usize = 512 << 20;

/// An instruction set, threads and a buffer pool. Any number of threads can use one at once.
///
/// A tensor's own methods use [`Context::global`]; make another to choose for yourself.
///
/// ```
/// let context = axiswise::Context::builder().threads(1).pool_limit(0).build()?;
/// assert_eq!(context.threads(), 1);
/// # Ok::<(), axiswise::Error>(())
/// ```
pub struct Context {
    isa: Isa,
    thread_limit: AtomicUsize,
    pub(super) workers: Workers,
    buffers: Arc<BufferPool>,
}

pub(super) enum Workers {
    Own(ThreadPool),
    Foreign(Box<dyn Executor>),
}

/// The choices for a new [`Context`].
#[derive(Default)]
#[must_use]
pub struct ContextBuilder {
    isa: Option<Isa>,
    threads: Option<usize>,
    executor: Option<Box<dyn Executor>>,
    pool_limit: Option<usize>,
}

impl ContextBuilder {
    /// Caps the instruction set. The default is `AXISWISE_ISA`, or else the best that the CPU has.
    pub fn isa(self, cap: Isa) -> Self {
        Self { isa: Some(cap), ..self }
    }

    /// The threads that a call may use, the caller's included; 1 is serial. The default is
    /// `AXISWISE_NUM_THREADS`, or else what the CPU affinity and the container's quota allow.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Runs on a host's threads, and starts none.
    pub fn executor(self, executor: impl Executor + 'static) -> Self {
        Self { executor: Some(Box::new(executor)), ..self }
    }

    /// The most bytes of dropped tensors to keep for reuse; 512 MiB by default.
    pub fn pool_limit(self, bytes: usize) -> Self {
        Self { pool_limit: Some(bytes), ..self }
    }

    /// Makes the context. Its threads start when a call first needs them.
    pub fn build(self) -> Result<Context> {
        let cap = self.isa.map_or_else(isa_from_environment, Ok)?;
        let threads = match (self.threads, &self.executor) {
            (Some(threads), _) => check_threads("the thread count", threads)?,
            (None, Some(_)) => MAX_THREADS,
            (None, None) => threads_from_environment()?,
        };
        Ok(Context {
            isa: cap.best_up_to(),
            thread_limit: AtomicUsize::new(threads),
            workers: self
                .executor
                .map_or_else(|| Workers::Own(ThreadPool::default()), Workers::Foreign),
            buffers: Arc::new(BufferPool::new(self.pool_limit.unwrap_or(DEFAULT_POOL_LIMIT))),
        })
    }
}

impl Context {
    /// Starts from the defaults.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// The default context. It fails only if an `AXISWISE_` variable has a bad value.
    #[inline]
    pub fn global() -> Result<&'static Context> {
        static GLOBAL: OnceLock<Result<Context>> = OnceLock::new();
        GLOBAL.get_or_init(|| Context::builder().build()).as_ref().map_err(Error::clone)
    }

    /// The instruction set in use.
    #[inline]
    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// The threads that a call may use, the caller's included.
    #[inline]
    pub fn threads(&self) -> usize {
        let limit = self.thread_limit.load(Relaxed);
        match &self.workers {
            Workers::Own(_) => limit,
            Workers::Foreign(executor) => executor.threads().clamp(1, limit),
        }
    }

    /// Changes the threads that later calls may use.
    pub fn set_threads(&self, threads: usize) -> Result<()> {
        self.thread_limit.store(check_threads("the thread count", threads)?, Relaxed);
        Ok(())
    }

    /// The bytes of dropped tensors that are kept for reuse. Buffers up to 64 KiB do not count:
    /// each thread keeps at most 512 KiB of those, or 2 MiB with the `ndarray` feature.
    pub fn pooled_bytes(&self) -> usize {
        self.buffers.bytes()
    }

    /// Changes the most bytes to keep for reuse, and frees what is over.
    pub fn set_pool_limit(&self, bytes: usize) {
        self.buffers.set_limit(bytes);
    }

    /// Frees the buffers that are kept for reuse.
    pub fn empty_pool(&self) {
        self.buffers.empty();
    }

    /// Uninitialised memory, aligned to a cache line, for scratch.
    #[inline]
    pub(crate) fn buffer(&self, bytes: usize) -> Result<Buffer> {
        self.buffer_of(DType::U8, bytes)
    }

    /// As [`buffer`](Self::buffer), for a tensor's `len` elements.
    #[inline(always)]
    pub(crate) fn buffer_of(&self, dtype: DType, len: usize) -> Result<Buffer> {
        Buffer::new(len * dtype.size(), dtype.real().size(), &self.buffers)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Tensors that outlive the context keep its pool alive, but nobody can take from it.
        self.buffers.set_limit(0);
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("isa", &self.isa).field("threads", &self.threads()).finish()
    }
}

fn setting(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn isa_from_environment() -> Result<Isa> {
    const NAME: &str = "AXISWISE_ISA";
    let Some(value) = setting(NAME) else { return Ok(Isa::Avx512) };
    let found = Isa::ALL.into_iter().find(|isa| value.eq_ignore_ascii_case(isa.name()));
    found.ok_or_else(|| Error::argument(NAME, value, "baseline, avx2, avx512 or neon"))
}

fn threads_from_environment() -> Result<usize> {
    const NAME: &str = "AXISWISE_NUM_THREADS";
    match setting(NAME) {
        Some(value) => check_threads(NAME, value.parse().map_err(|_| bad_threads(NAME, &value))?),
        None => Ok(thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)),
    }
}

fn check_threads(name: &'static str, threads: usize) -> Result<usize> {
    if (1..=MAX_THREADS).contains(&threads) { Ok(threads) } else { Err(bad_threads(name, threads)) }
}

fn bad_threads(name: &'static str, value: impl ToString) -> Error {
    Error::argument(name, value, format!("a whole number from 1 to {MAX_THREADS}"))
}
