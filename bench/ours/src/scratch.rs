//! Measures the heap memory that a call holds beside its result.
#![allow(unsafe_code)]

use axiswise::{Context, Result, Tensor};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

static COUNTING: AtomicBool = AtomicBool::new(false);
static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

struct Counter;

#[global_allocator]
static ALLOCATOR: Counter = Counter;

fn count(bytes: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

/// The most bytes held during the call, less those that dropping its result gives back.
///
/// The context is new and pools nothing, so no buffer from an earlier call hides a need.
pub fn beside_result(run: &dyn Fn(&Context) -> Result<Tensor>) -> Result<usize> {
    let ctx = Context::builder().pool_limit(0).build()?;
    HELD.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let result = run(&ctx);
    let held = HELD.load(Relaxed);
    let outcome = result.map(drop);
    COUNTING.store(false, Relaxed);
    outcome.map(|()| (PEAK.load(Relaxed) - (held - HELD.load(Relaxed))) as usize)
}

#[cfg(test)]
mod tests {
    use axiswise::{Context, DType, Order};

    #[test]
    fn a_temporary_counts_and_the_result_does_not() {
        let zeros = |ctx: &Context, len| ctx.zeros(DType::U8, &[len], Order::RowMajor);
        let scratch = super::beside_result(&|ctx| {
            let _temporary = zeros(ctx, 4 << 20)?;
            zeros(ctx, 9 << 20)
        });
        assert_eq!(scratch.unwrap() >> 20, 4);
    }
}
