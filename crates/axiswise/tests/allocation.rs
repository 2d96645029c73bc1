//! A steady loop of allocating calls takes nothing from the system. It counts for the whole
//! process, so it is a test binary of its own.
#![allow(unsafe_code)]

use axiswise::{Binary, Context, DType, Order, Result, Unary};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, data: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(data, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn page_faults() -> usize {
    #[cfg(unix)]
    // SAFETY: the structure is plain data, and the call only fills it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_minflt as usize
    }
    #[cfg(not(unix))]
    0
}

#[test]
fn a_steady_loop_makes_no_allocation_and_no_page_fault() -> Result<()> {
    for (side, threads) in [(8, 1), (100, 1), (700, 1), (700, 2)] {
        let context = Context::builder().threads(threads).build()?;
        let x = context.zeros(DType::F32, &[side, side], Order::RowMajor)?;
        let narrow = context.zeros(DType::BF16, &[side, side], Order::ColumnMajor)?;
        let round = || -> Result<[usize; 2]> {
            let before = [ALLOCATIONS.load(Relaxed), page_faults()];
            for _ in 0..10 {
                let sum = context.binary(Binary::Add, &x, &narrow)?;
                let scaled =
                    context.binary(Binary::Multiply, &context.unary(Unary::Abs, &sum)?, 2)?;
                context.copy(&*context.astype(&scaled, DType::F16)?, Order::ColumnMajor)?;
            }
            Ok([ALLOCATIONS.load(Relaxed) - before[0], page_faults() - before[1]])
        };
        assert_ne!(round()?, [0, 0], "the first round fills the caches");
        // A worker that joins late fills its own cache then, but only once.
        let rounds = [round()?, round()?, round()?, round()?, round()?, round()?];
        assert!(rounds.contains(&[0, 0]), "{side} squared on {threads} threads: {rounds:?}");
    }
    Ok(())
}
