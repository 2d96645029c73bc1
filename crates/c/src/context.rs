//! Contexts, and a host's own parallel-for.

use crate::arguments::{context_or_default, required};
use crate::status::{Status, status};
use axiswise::{Context, Executor};
use axiswise_ffi::invalid;
use std::{
    any::Any,
    ffi::c_void,
    mem::MaybeUninit,
    panic::{self, AssertUnwindSafe},
    ptr,
    sync::Mutex,
};

type Task = unsafe extern "C" fn(data: *mut c_void, index: usize);
type ParallelFor = unsafe extern "C" fn(host: *mut c_void, count: usize, Task, data: *mut c_void);

/// `axiswise_context_options`.
#[repr(C)]
struct Options {
    threads: usize,
    parallel_for: Option<ParallelFor>,
    host: *mut c_void,
}

struct Host {
    threads: usize,
    parallel_for: ParallelFor,
    state: *mut c_void,
}

// SAFETY: the header says that `parallel_for` is called from any thread that uses the context.
unsafe impl Send for Host {}
// SAFETY: as above.
unsafe impl Sync for Host {}

/// What the tasks of one parallel-for share.
struct Batch<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    /// A panic has to wait until the host's frames are gone.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

unsafe extern "C" fn task(batch: *mut c_void, index: usize) {
    // SAFETY: the host hands back the pointer that it got, before `run` returns.
    let batch = unsafe { &*batch.cast::<Batch<'_>>() };
    if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| (batch.work)(index)))
        && let Ok(mut kept) = batch.panic.lock()
    {
        *kept = Some(panic);
    }
}

impl Executor for Host {
    fn threads(&self) -> usize {
        self.threads
    }

    fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
        let batch = Batch { work, panic: Mutex::new(None) };
        let data = ptr::from_ref(&batch).cast_mut().cast();
        // SAFETY: the header asks that it return only once its tasks have.
        unsafe { (self.parallel_for)(self.state, workers, task, data) };
        if let Ok(Some(panic)) = batch.panic.into_inner() {
            panic::resume_unwind(panic);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_context_create(
    options: Option<&Options>,
    context: Option<&mut MaybeUninit<Box<Context>>>,
) -> Status {
    status("axiswise_context_create", || {
        let (context, builder) = (required("context", context)?, Context::builder());
        let builder = match options {
            None | Some(Options { threads: 0, parallel_for: None, .. }) => builder,
            Some(Options { threads: 0, .. }) => {
                return Err(invalid("threads", 0, "the number that parallel_for runs on"));
            }
            Some(&Options { threads, parallel_for: None, .. }) => builder.threads(threads),
            Some(&Options { threads, parallel_for: Some(parallel_for), host }) => {
                builder.threads(threads).executor(Host { threads, parallel_for, state: host })
            }
        };
        context.write(Box::new(builder.build()?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn axiswise_context_destroy(context: Option<Box<Context>>) {
    // Unlike the other calls, this keeps the last error, for callers that clean up first.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(context)));
}

#[unsafe(no_mangle)]
extern "C" fn axiswise_context_threads(context: Option<&Context>) -> usize {
    context_or_default(context).map_or(0, Context::threads)
}
