//! Feeds a target, and turns its panics, hangs and greed into failures that name the input.

use crate::mutate::{Random, mutate};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError::Timeout, channel};
use std::time::{Duration, Instant};
use std::{env, panic, process, thread};

/// No input here takes a second, so one that takes this long is in a loop that will not end.
const PATIENCE: Duration = Duration::from_secs(30);
const LARGEST_ALLOCATION: usize = 32 << 20;
const LARGEST_CORPUS: usize = 4096;

/// Makes memory scarce. An allocation that does not expect to fail then aborts the run.
struct Scarce;

// SAFETY: it refuses a call, or passes it on to the system's allocator.
unsafe impl GlobalAlloc for Scarce {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_ALLOCATION {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, data: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(data, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Scarce = Scarce;

thread_local!(static IS_ACCEPTED: Cell<bool> = const { Cell::new(false) });

/// Says that the input got past validation, which makes it worth mutating further.
pub fn accept() {
    IS_ACCEPTED.set(true);
}

/// With `AXISWISE_TRACE` set, prints what a target is about to do.
pub fn trace(step: std::fmt::Arguments<'_>) {
    static IS_ON: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| env::var_os("AXISWISE_TRACE").is_some());
    if *IS_ON {
        eprintln!("{step}");
    }
}

/// Samples for targets that read their bytes as choices.
pub fn noise() -> Vec<Vec<u8>> {
    let mut random = Random(1);
    (0..LARGEST_CORPUS / 2).map(|_| (0..160).map(|_| random.below(256) as u8).collect()).collect()
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().expect("a whole number"))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `AXISWISE_FUZZ_INPUT` replays one input, as a failure prints it.
pub fn fuzz(target: fn(&[u8]), samples: Vec<Vec<u8>>, usual_runs: usize) {
    if let Ok(digits) = env::var("AXISWISE_FUZZ_INPUT") {
        let byte = |at: usize| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
        return target(&(0..digits.len()).step_by(2).map(byte).collect::<Vec<_>>());
    }
    #[cfg(fuzzing)]
    if let (Ok(name), Some(seconds)) =
        (env::var("AXISWISE_FUZZ_TARGET"), setting("AXISWISE_FUZZ_SECONDS"))
    {
        return crate::guided::fuzz(&name, target, &samples, seconds);
    }
    let current = &Mutex::new((0, Vec::new()));
    let (running, finished) = channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut last_run = usize::MAX;
            while finished.recv_timeout(PATIENCE) == Err(Timeout) {
                let (run, input) = &*current.lock().unwrap();
                if std::mem::replace(&mut last_run, *run) == *run {
                    let _ = writeln!(io::stderr(), "a target hangs on {}", hex(input));
                    process::abort();
                }
            }
        });
        let _running = running;
        feed(target, samples, usual_runs, current);
    });
}

fn feed(
    target: fn(&[u8]),
    mut corpus: Vec<Vec<u8>>,
    usual_runs: usize,
    current: &Mutex<(usize, Vec<u8>)>,
) {
    let mut random = Random(setting("AXISWISE_FUZZ_SEED").unwrap_or(0));
    let end = setting("AXISWISE_FUZZ_SECONDS").map(|n| Instant::now() + Duration::from_secs(n));
    let (samples, mut runs, mut accepted, mut faults) = (corpus.len(), 0, 0, BTreeMap::new());
    while end.map_or(runs < usual_runs, |end| Instant::now() < end) && faults.len() < 10 {
        let among = if runs % 2 == 0 { samples } else { corpus.len() };
        let mut input = corpus[random.below(among)].clone();
        let donor = random.below(corpus.len());
        mutate(&mut input, &corpus[donor], &mut random);
        runs += 1;
        *current.lock().unwrap() = (runs, input.clone());
        trace(format_args!("input {}", hex(&input)));
        if let Err(payload) = panic::catch_unwind(|| target(&input)) {
            let fixed = payload.downcast_ref::<&str>().copied();
            let message = fixed.or(payload.downcast_ref::<String>().map(String::as_str));
            faults.entry(format!("{:.60}", message.unwrap_or("?"))).or_insert(hex(&input));
        } else if IS_ACCEPTED.take() {
            accepted += 1;
            corpus.push(input);
            if corpus.len() > LARGEST_CORPUS {
                corpus.swap_remove(samples + random.below(LARGEST_CORPUS - samples));
            }
        }
    }
    println!("{runs} inputs, of which {accepted} were accepted");
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(accepted > runs / 100 && accepted < runs, "the inputs test only one side");
}
