//! Hands a target to libFuzzer, which steers by coverage. `scripts/fuzz` builds for that.

use std::ffi::{CString, c_char, c_int};
use std::{fs, path::Path, sync::OnceLock};

static TARGET: OnceLock<fn(&[u8])> = OnceLock::new();

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET.get().expect("a target")(data));

type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerTestOneInput(data: *const u8, len: usize) -> c_int;
    fn LLVMFuzzerRunDriver(count: &mut c_int, words: &mut *const *const c_char, run: Callback);
}

/// The corpus is kept. An input that fails joins it, so the next run starts by trying that again.
pub fn fuzz(name: &str, target: fn(&[u8]), samples: &[Vec<u8>], seconds: u64) {
    let corpus = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&corpus).unwrap();
    for (number, sample) in samples.iter().enumerate() {
        fs::write(corpus.join(format!("sample-{number}")), sample).unwrap();
    }
    TARGET.set(target).expect("one target to a process");
    let corpus = corpus.display();
    let words = [
        name.to_owned(),
        format!("{corpus}"),
        format!("-artifact_prefix={corpus}/"),
        format!("-max_total_time={seconds}"),
        "-timeout=30".to_owned(),
    ];
    let words = words.map(|word| CString::new(word).unwrap());
    let pointers = words.each_ref().map(|word| word.as_ptr());
    // SAFETY: these are so many C strings. The driver ends the process, so they outlive it.
    unsafe {
        LLVMFuzzerRunDriver(&mut (words.len() as _), &mut pointers.as_ptr(), LLVMFuzzerTestOneInput)
    }
}
