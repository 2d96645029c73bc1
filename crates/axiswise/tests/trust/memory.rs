//! What calls allocate. Each test runs in a process of its own, with capped memory and CPU time.

use axiswise::{Along, Binary, Context, DType, Error, Normalization, Order, Over, Reduction};
use axiswise::{Result, Scan, SegmentOp, Unary, View};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, process::Command};

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Metered;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let data = unsafe { System.alloc(layout) };
        if !data.is_null() {
            PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        }
        data
    }

    unsafe fn dealloc(&self, data: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(data, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Metered = Metered;

/// The most bytes that `call` holds at once.
fn peak_of(call: impl FnOnce()) -> usize {
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    call();
    PEAK.load(Relaxed) - before
}

/// Whether this is the capped process. If not, it runs `test` in one.
fn is_capped(test: &str, cpu_seconds: u32) -> bool {
    const MARK: &str = "AXISWISE_TEST_IS_CAPPED";
    if env::var_os(MARK).is_some() {
        return true;
    }
    let script = format!("ulimit -v 2000000; ulimit -t {cpu_seconds}; exec \"$0\" --exact \"$1\"");
    let mut command = Command::new("sh");
    command.args(["-c", &script]).arg(env::current_exe().unwrap());
    let output = command.arg(format!("memory::{test}")).env(MARK, "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(report.contains("ok. 1 passed"), "{}\n{report}", output.status);
    false
}

const THREADS: usize = 2;

fn context() -> Result<Context> {
    Context::builder().threads(THREADS).pool_limit(0).build()
}

#[test]
fn a_petabyte_output_is_refused_at_once() -> Result<()> {
    const HUGE: usize = 1 << 50;
    if !is_capped("a_petabyte_output_is_refused_at_once", 2) {
        return Ok(());
    }
    let context = context()?;
    let x = View::new(&[1.0f32, 2.0], &[2])?.broadcast(&[HUGE, 2])?;
    let (ids, row) = (View::new(&[0, 1i64], &[2])?, View::new(&[1.0f32, 2.0], &[2])?);
    let integers = ids.clone().broadcast(&[HUGE, 2])?;
    let mask = View::new(&[true, false], &[2])?;
    let column = View::new(&[1i32], &[1])?.broadcast(&[1 << 25])?;
    let mut wrong = Vec::new();
    macro_rules! refused {
        ($($call:expr;)*) => {$(
            match $call.err() {
                Some(Error::OutOfMemory { .. }) => (),
                other => wrong.push(format!("{}: {other:?}", stringify!($call))),
            }
        )*};
    }
    refused! {
        context.zeros(DType::U8, &[HUGE], Order::RowMajor);
        x.to_vec::<f32>();
        context.unary(Unary::Exp, &x);
        context.binary(Binary::Add, &x, &row);
        context.binary(Binary::FloorDivide, 7, &integers.clone().slice(1, 1.., 1)?);
        context.where_(&mask, &x, 0);
        context.outer(Binary::Pow, &column, &column);
        context.astype(&x, DType::F16);
        context.to_shape(&x, &[2 * HUGE]);
        context.summaries(&x, 1);
        context.accumulator(Reduction::Var, DType::F32, 1)?.update(&x);
        context.vector_norm(&x, 3.0, 1);
        context.vecdot(&x, &row, -1);
        context.average(&x, &row, 1);
        context.top_k(&x, 1, 1);
        context.top_k(&x, HUGE, 0);
        context.median(&x, 1);
        context.histogram(&row, 1 << 30);
        context.bincount(&ids, None, HUGE);
        context.bincount(&*View::new(&[HUGE as u64], &[1])?, None, 0);
        context.segment_reduce(SegmentOp::Sum, &row, &ids, HUGE);
        context.segment_reduce(SegmentOp::Max, &x.clone().transpose(), &ids, 2);
        context.evaluate([x.lazy().exp() + 1]);
        context.evaluate([x.lazy().square().sum(1)]);
        context.evaluate([x.lazy() - x.lazy().exp().mean(0)]);
        context.evaluate([row.lazy().broadcast([HUGE, 2])]);
    }
    for &op in Reduction::ALL {
        refused! {
            context.reduce(op, &x, 1);
            context.reduce(op, &x, Over::axis(1).mask(&mask));
        }
    }
    for axis in [0, 1] {
        for &op in Scan::ALL.iter() {
            refused! { context.scan(op, &x, axis); }
        }
        for &op in Normalization::ALL.iter() {
            refused! { context.normalize(op, &x, axis); }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}

/// Tens of millions of elements, which only linear work gets through within the cap on CPU time.
#[test]
fn scratch_does_not_grow_with_the_input() -> Result<()> {
    if !is_capped("scratch_does_not_grow_with_the_input", 60) {
        return Ok(());
    }
    let context = context()?;
    let values: Vec<f32> =
        (0..24_000_000u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 8) as f32).collect();
    let mut out = context.zeros(DType::F32, &[values.len()], Order::RowMajor)?;
    for shape in [[4000, 6000], [8_000_000, 3]] {
        let x = View::new(&values, &shape)?;
        let mask = context.binary(Binary::Greater, &x, 1e6)?;
        let (flipped, mut out) =
            (x.clone().flip(1)?.byte_swapped(), out.view_mut().reshape(&shape)?);
        let ids = context.astype(&*x.clone().slice(1, ..1, 1)?.reshape(&shape[..1])?, DType::U8)?;
        macro_rules! within {
            ($budget:expr => $($call:expr;)*) => {$(
                let peak = peak_of(|| _ = $call.unwrap());
                assert!(peak <= $budget, "{} took {peak} bytes on {shape:?}", stringify!($call));
            )*};
        }
        within! { THREADS << 20 =>
            context.binary_into(Binary::Maximum, &x, &flipped, &mut out);
            context.astype_into(&mask, false, &mut out);
            context.reduce(Reduction::Var, &x, 0);
            context.reduce(Reduction::NanArgMax, &flipped, Over::all().mask(&mask));
            context.reduce_into(Reduction::Std, &x, Over::axis(1).keepdims(true), &mut out.view_mut().slice(1, ..1, 1).unwrap());
            context.summary(&x);
            context.vector_norm(&x, 3.0, 0);
            context.vecdot(&x, &flipped, ..);
            context.scan_into(Scan::CumSum, &x, 0, &mut out);
            context.scan_in_place(Scan::CumMax, &mut out, Along::axis(1).reverse(true));
            context.normalize_into(Normalization::Softmax, &x, 0, &mut out);
            context.normalize_into(Normalization::LayerNorm, &x, 1, &mut out);
            context.histogram(&x, 64);
            context.evaluate([(x.lazy() - &flipped).square().sum(0)]);
        }
        // Selection may keep a fraction of its input.
        within! { size_of_val(&values[..]) / 4 =>
            context.top_k(&x, 5, 0);
            context.median(&x, ..);
            context.segment_reduce(SegmentOp::Sum, &x, &ids, 256);
        }
    }
    assert!(
        peak_of(|| drop(context.copy(&out, None))) >= size_of_val(&values[..]),
        "the meter runs"
    );
    Ok(())
}
