//! Views of guarded memory: made, rearranged, read and written.

use crate::calls::{LONGEST, SERIAL, exercise};
use crate::pages::{Flush, Guarded, PAGE};
use crate::{mutate::Random, tape::Tape};
use axiswise::{Result, TensorRef, View, ViewMut};
use std::ops::Range;

thread_local! {
    /// Arbitrary bytes that are only read, and room to write.
    static MEMORY: [Guarded; 2] = {
        let (mut input, mut random) = (Guarded::new(1, PAGE), Random(2));
        input.bytes(PAGE, Flush::End).fill_with(|| random.below(256) as u8);
        [input, Guarded::new(1, PAGE)]
    };
}

/// The starts of an input and an output of these sizes, each against a guard.
pub fn places(bytes: [usize; 2], tape: &mut Tape<'_>) -> [*mut u8; 2] {
    let flush = tape.pick(&[Flush::End, Flush::Start]);
    MEMORY.with(|memory| [0, 1].map(|which| memory[which].place(bytes[which], flush)))
}

/// The bytes that a layout touches around its first element. Strides count `unit` bytes.
pub fn reach(shape: &[usize], strides: &[isize], unit: usize, size: usize) -> Range<i128> {
    let mut reach = 0..size as i128;
    for (&extent, &stride) in shape.iter().zip(strides) {
        let span = (extent as i128 - 1).saturating_mul(stride as i128 * unit as i128);
        let side = if span < 0 { &mut reach.start } else { &mut reach.end };
        *side += span.clamp(-1 << 100, 1 << 100);
    }
    if shape.contains(&0) { 0..0 } else { reach }
}

fn assert_inside(x: &TensorRef, memory: Range<*const u8>) {
    let Range { start, end } = reach(x.shape(), x.byte_strides(), 1, x.dtype().size());
    let [first, low, high] = [x.as_ptr(), memory.start, memory.end].map(|at| at.addr() as i128);
    assert!(x.is_empty() || low <= first + start && first + end <= high, "a view leaves its bytes");
}

fn rearranged<'a>(x: View<'a>, tape: &mut Tape<'_>) -> Result<View<'a>> {
    let rank = x.rank();
    match tape.below(8) {
        0 => Ok(x.transpose()),
        1 => Ok(x.byte_swapped()),
        2 => x.flip(tape.axis(rank)),
        3 => x.permute(&tape.list(rank, |tape| tape.axis(rank))),
        4 => x.slice(tape.axis(rank), tape.size()..=tape.size(), tape.signed()),
        5 => x.slice(tape.axis(rank), tape.size().., tape.signed()),
        6 => {
            let (len, split) = (x.len(), tape.size());
            x.reshape(&[split, len.checked_div(split).unwrap_or(tape.size())])
        }
        _ => {
            let widen = |&extent: &usize| if extent == 1 { tape.size() } else { extent };
            let shape: Vec<_> = [1].iter().chain(x.shape()).map(widen).collect();
            x.broadcast(&shape)
        }
    }
}

pub fn view(data: &[u8]) {
    let tape = &mut Tape(data);
    let (dtype, shape) = (tape.dtype(), tape.shape());
    let unit = if tape.one_in(8) { 1 } else { dtype.size() as isize };
    let mut strides: Vec<_> = tape.strides(&shape).iter().map(|n| n.wrapping_mul(unit)).collect();
    strides.extend(tape.one_in(64).then_some(1));

    // Exactly the bytes that it needs, or now and then slightly or wildly others.
    let Range { start, end } = reach(&shape, &strides, 1, dtype.size());
    let mut error = || if tape.one_in(8) { tape.signed() as i128 } else { 0 };
    let (offset, len) =
        ((error() - start) as usize, (end - start + error()).clamp(0, PAGE as i128));
    let len = len as usize;
    let [input, output] = places([len; 2], tape);
    // SAFETY: both are mapped, and this thread's own.
    let (input, output) = unsafe {
        (std::slice::from_raw_parts(input, len), std::slice::from_raw_parts_mut(output, len))
    };

    let Ok(mut x) = View::from_bytes(input, dtype, &shape, &strides, offset) else { return };
    assert_inside(&x, input.as_ptr_range());
    if let Ok(mut out) = ViewMut::from_bytes(output, dtype, &shape, &strides, offset) {
        assert!(out.len() * dtype.size() <= len, "an output overlaps itself");
        if out.len() <= LONGEST && SERIAL.copy_into(&x, &mut out).is_ok() {
            assert_eq!(crate::calls::values(&out), crate::calls::values(&x), "the output differs");
        }
    }
    for _ in 0..tape.below(4) {
        x = rearranged(x.clone(), tape).unwrap_or(x);
        assert_inside(&x, input.as_ptr_range());
    }
    exercise(&x, tape);
}
