//! Every way of covering a run touches each element once, and nothing else.
#![allow(unsafe_code)]

use axiswise_chain::{Action::*, Ahead, Link, Place::*, Run, kernel, paired};
use axiswise_dtype::DType;
use axiswise_simd::{Isa, stream_fence};
use axiswise_span::Input;

const UNTOUCHED: f32 = -7.0;

#[test]
fn blocks_cover_any_extents_on_every_instruction_set() {
    // |x − row| + x · 3, where `row` has one value for each row.
    let links = [
        (Load, Operand(1)),
        (Subtract, Operand(2)),
        (Abs, Local(0)),
        (Store, Local(0)),
        (Load, Operand(1)),
        (Multiply, Constant(3)),
        (Add, Local(0)),
        (Store, Output(0)),
    ];
    let plain = links.map(|(action, place)| Link { action, place, first: 0 }).to_vec();
    let joined = paired(&plain);
    assert_eq!(
        joined.iter().map(|link| link.action).collect::<Vec<_>>(),
        [AbsDifference, AddProduct, Store]
    );

    let extents =
        [1, 3, 8, 19].map(|rows| [0, 1, 16, 37, 64, 128, 200, 600].map(|columns| (rows, columns)));
    for &(rows, columns) in extents.as_flattened() {
        let pitch = columns + 3;
        let x: Vec<f32> = (0..rows * pitch).map(|n| n as f32 * 0.37).collect();
        let want = |(n, &x): (usize, &f32)| match n % pitch < columns {
            true => (x - (n / pitch * 100) as f32).abs() + x * 3.0,
            false => UNTOUCHED,
        };
        let want: Vec<f32> = x.iter().enumerate().map(want).collect();
        let by_row: Vec<f32> = (0..rows).map(|row| (row * 100) as f32).collect();
        for (isa, links, streams) in
            Isa::available().flat_map(|isa| [(isa, &plain, false), (isa, &joined, true)])
        {
            let (mut got, three) = (vec![UNTOUCHED; x.len()], 3.0f32);
            let operands = [
                Input::rows(got.as_mut_ptr().cast(), 4 * pitch as isize),
                Input::rows(x.as_ptr().cast(), 4 * pitch as isize),
                Input { data: by_row.as_ptr().cast(), row_stride: 4, splat: true },
                Input::scalar((&raw const three).cast()),
            ];
            let (stream, ahead) = (
                streams.then_some((operands[0], 4)),
                &[Ahead { start: std::ptr::null(), step: -256 }],
            );
            let run = Run {
                rows,
                columns,
                links: &links[..],
                operands: operands.as_ptr(),
                stream,
                ahead,
            };
            // SAFETY: each operand holds the run's elements as `f32`.
            unsafe { kernel(DType::F32).unwrap().call(isa, &run) };
            stream_fence();
            assert_eq!(got, want, "{isa}, {rows} by {columns}");
        }
    }
}
