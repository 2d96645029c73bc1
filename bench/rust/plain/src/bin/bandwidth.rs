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
const READS: [(&str, Loop); 2] = [("read", read::<1>), ("read, 4 streams", read::<4>)];
const COPIES: &[(&str, Loop)] = &[
    ("copy", copy),
    ("memcpy", |from, to| to.copy_from_slice(from)),
    #[cfg(target_arch = "x86_64")]
    ("streaming copy", stream),
];

fn read<const STREAMS: usize>(from: &[Line], _: &mut [Line]) {
    let part = from.len() / STREAMS;
    let parts: [_; STREAMS] = std::array::from_fn(|n| &from[n * part..][..part]);
    let mut folded = [0; 8];
    for at in 0..part {
        for part in parts {
            folded = std::array::from_fn(|n| folded[n] ^ part[at].0[n]);
        }
    }
    black_box(folded);
}

fn copy(from: &[Line], to: &mut [Line]) {
    // The opaque mask keeps the compiler from calling memcpy.
    let mask = black_box(0);
    from.iter().zip(to).for_each(|(from, to)| to.0 = from.0.map(|word| word ^ mask));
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
