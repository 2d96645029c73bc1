//! Moves as many bytes as a case does, with no arithmetic.

use plain::Team;
use protocol::{Result, absent, advise_huge_pages, serve};
use std::{hint::black_box, sync::Mutex};

const LINE: usize = 64;
const CAPACITY: usize = 768 << 20;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u64; 8]);

type Loop = fn(&[Line], &mut [Line]);
const READS: [(&str, Loop); 2] = [("read", read), ("read, 4 streams", read_four_streams)];
const COPIES: &[(&str, Loop)] = &[
    ("copy", copy),
    ("memcpy", |from, to| to.copy_from_slice(from)),
    #[cfg(target_arch = "x86_64")]
    ("streaming copy", stream),
];

/// The loops run over words: over lines, the compiler vectorises them with gathers.
fn words(lines: &[Line]) -> &[u64] {
    // SAFETY: a line is eight words.
    unsafe { lines.align_to().1 }
}

fn read(from: &[Line], _: &mut [Line]) {
    black_box(words(from).iter().fold(0, |folded, word| folded ^ word));
}

fn read_four_streams(from: &[Line], _: &mut [Line]) {
    let part = from.len() / 4;
    let [a, b, c, d] = [0, 1, 2, 3].map(|n| words(&from[n * part..][..part]));
    let quads = a.iter().zip(b).zip(c).zip(d);
    black_box(quads.fold(0, |folded, (((a, b), c), d)| folded ^ a ^ b ^ c ^ d));
}

fn copy(from: &[Line], to: &mut [Line]) {
    // The opaque mask keeps the compiler from calling memcpy.
    let mask: u64 = black_box(0);
    // SAFETY: a line is eight words.
    let to = unsafe { to.align_to_mut::<u64>().1 };
    words(from).iter().zip(to).for_each(|(from, to)| *to = from ^ mask);
}

#[cfg(target_arch = "x86_64")]
fn stream(from: &[Line], to: &mut [Line]) {
    use std::arch::x86_64::*;
    #[cfg(not(target_feature = "avx512f"))]
    use {__m128i as Vector, _mm_stream_si128 as store};
    #[cfg(target_feature = "avx512f")]
    use {__m512i as Vector, _mm512_stream_si512 as store};

    let count = size_of_val(from).min(size_of_val(to)) / size_of::<Vector>();
    let (from, to) = (from.as_ptr().cast::<Vector>(), to.as_mut_ptr().cast::<Vector>());
    // SAFETY: both slices hold `count` aligned vectors, and the fence orders the stores.
    unsafe {
        (0..count).for_each(|at| store(to.add(at), *from.add(at)));
        _mm_sfence();
    }
}

/// A buffer that lives for ever, on huge pages where the system offers them.
fn buffer(lines: usize) -> &'static mut [Line] {
    let mut buffer = Vec::with_capacity(lines);
    advise_huge_pages(buffer.spare_capacity_mut());
    buffer.resize(lines, Line([1; 8]));
    buffer.leak()
}

fn main() -> Result {
    let team = Team::start();
    let lines = CAPACITY / LINE / team.threads;
    let shares = (0..team.threads).map(|_| (&*buffer(lines), Mutex::new(buffer(lines * 2 / 3))));
    let shares: &[_] = shares.collect::<Vec<_>>().leak();

    serve(&[("version", "")], |case, calls| {
        let copies = case.written * 8 > case.read;
        let bytes = if copies { (case.read + case.written) / 2 } else { case.read };
        if bytes > if copies { CAPACITY * 2 / 3 } else { CAPACITY } {
            return absent();
        }
        let read = bytes / LINE / team.threads;
        let (loops, written) = if copies { (COPIES, read) } else { (&READS[..], 0) };
        for &(name, run) in loops {
            let work = move |thread: usize| {
                let (from, to) = &shares[thread];
                run(&from[..read], &mut to.lock().unwrap()[..written]);
            };
            calls.add(name, move || team.run(&work), |(), _| absent());
        }
        Ok(())
    })
}
