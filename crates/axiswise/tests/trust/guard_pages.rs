//! No call touches a byte before or after its operands. One that does dies of a fault:
//! `AXISWISE_TRACE=1`, with `--nocapture --test-threads 1`, names it.

use crate::array::Layout::{self, *};
use crate::bits::Values;
use crate::families::FAMILIES;
use crate::pages::{Flush, Guarded};
use crate::support::serial_contexts;
use crate::trial::{Case, Trial};
use axiswise::{DType, Unary};

/// Runs one call in `thinning` against each guard. Where an array lies must not change a result.
fn between_guards(shape: &[usize], layout: Layout, thinning: usize) {
    let contexts: Vec<_> = serial_contexts().collect();
    let values = [Values::Everyday, Values::Special, Values::Wide][shape.iter().sum::<usize>() % 3];
    let [start, end] = [Flush::Start, Flush::End].map(|flush| {
        let case = Case { shape: shape.to_vec(), layout, values, flush };
        let trial = Trial::new(&case, &contexts, thinning);
        FAMILIES.iter().for_each(|family| family.run(&trial));
        trial.digest()
    });
    assert!(start == end && end.calls > 0, "{shape:?}, {layout:?}: {start:?} and {end:?}");
}

#[test]
fn every_call_on_ragged_arrays() {
    for (shape, layout) in [(&[1][..], RowMajor), (&[67], RowMajor), (&[5, 7], RowMajor)] {
        between_guards(shape, layout, 1);
    }
    between_guards(&[3, 19], Fenced, 1);
}

#[test]
fn lengths_around_each_vector_size() {
    for length in (2..=17).chain([31, 32, 33, 63, 64, 65, 127, 129, 255, 257, 511, 1025]) {
        between_guards(&[length], RowMajor, 4 + length / 32);
        between_guards(&[length], [Reversed, Stepped, Swapped][length % 3], 12 + length / 16);
    }
}

#[test]
fn rows_with_and_without_gaps() {
    for columns in [2, 3, 4, 5, 8, 9, 15, 17, 33, 63, 65, 130] {
        for (rows, other) in [(2, Reversed), (7, Padded), (18, ColumnMajor), (67, Stepped)] {
            for layout in [RowMajor, Fenced, other] {
                between_guards(&[rows, columns], layout, 40 + rows * columns / 16);
            }
        }
    }
}

#[test]
fn arrays_of_many_tiles() {
    for shape in [&[20_003][..], &[2501, 3], &[131, 97], &[3, 5003], &[5, 9, 3, 23]] {
        let fenced = if shape[0] < 200 { Fenced } else { Stepped };
        for layout in [RowMajor, ColumnMajor, Reversed, fenced] {
            between_guards(shape, layout, shape.iter().product::<usize>() / 80);
        }
    }
}

#[test]
fn outputs_large_enough_for_streaming_stores() {
    let contexts: Vec<_> = serial_contexts().collect();
    let rows = [(vec![1_500_007], RowMajor, Flush::End), (vec![31, 50_001], Fenced, Flush::Start)];
    for (shape, layout, flush) in rows {
        let case = Case { shape, layout, values: Values::Everyday, flush };
        let trial = Trial::new(&case, &contexts, 1);
        trial.check_both(
            format_args!("i8 to complex128"),
            |context| context.astype(&trial.x(DType::I8), DType::Complex128),
            |context, out| context.astype_into(&trial.x(DType::I8), false, out),
        );
        trial.check_both(
            format_args!("abs f64"),
            |context| context.unary(Unary::Abs, trial.x(DType::F64)),
            |context, out| context.unary_into(Unary::Abs, trial.x(DType::F64), out),
        );
        assert_eq!(trial.digest().calls, 2);
    }
}

#[test]
fn the_guards_are_there() {
    let memory = Guarded::new(2, 10);
    let (_reader, writer) = std::io::pipe().unwrap();
    let is_readable = |byte: *mut u8| {
        // SAFETY: the system checks the address.
        unsafe { libc::write(std::os::fd::AsRawFd::as_raw_fd(&writer), byte.cast(), 1) == 1 }
    };
    for run in [0, memory.pitch()] {
        let [first, last] =
            [Flush::Start, Flush::End].map(|end| memory.place(1, end).wrapping_add(run));
        let around = [first.wrapping_sub(1), first, last, last.wrapping_add(1)];
        assert_eq!(around.map(is_readable), [false, true, true, false]);
    }
}
