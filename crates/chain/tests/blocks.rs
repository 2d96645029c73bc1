//! Every way of covering a run touches each element once, and nothing else.
#![allow(unsafe_code)]

use axiswise_chain::{Action::*, Place::*, *};
use axiswise_dtype::DType;
use axiswise_simd::{Isa, stream_fence};
use axiswise_span::{Input, Spacing};
use std::sync::atomic::AtomicBool;

const UNTOUCHED: f32 = -7.0;

fn extents() -> impl Iterator<Item = (usize, usize)> {
    let columns = [1, 16, 37, 64, 81, 128, 200, 600];
    [1, 3, 8, 19, 75].into_iter().flat_map(move |rows| columns.map(|columns| (rows, columns)))
}

/// Without streaming, prefetches or folds.
fn plain_run(rows: usize, columns: usize, links: &[Link], operands: &[Input]) -> Run {
    let (operands, folding) = (operands.as_ptr(), std::ptr::null());
    Run { rows, columns, links, operands, stream: None, ahead: &[], folds: &[], folding }
}

/// |x − row| + x · 3, where `row` has one value for each row.
fn formula() -> Vec<Link> {
    let links = [
        (Load, Operand(1)),
        (Subtract, Operand(2)),
        (Abs, Place::NONE),
        (Store, Local(0)),
        (Load, Operand(1)),
        (Multiply, Constant(3)),
        (Add, Local(0)),
        (Store, Output(0)),
    ];
    links.map(|(action, place)| Link::new(action, place)).to_vec()
}

#[test]
fn links_pair_unless_an_operand_is_a_splat() {
    let actions = |links: Vec<Link>| links.iter().map(|link| link.action).collect::<Vec<_>>();
    assert_eq!(actions(paired(&formula(), |_| false)), [AbsDifference, AddProduct, Store]);
    assert_eq!(paired(&formula(), |operand| operand == 1), formula());
}

#[test]
fn blocks_cover_any_extents_at_any_spacing() {
    let spacings = [Spacing::Adjacent, Spacing::Reversed, Spacing::EverySecond];
    for ((rows, columns), spacing) in
        extents().flat_map(|extents| spacings.map(|spacing| (extents, spacing)))
    {
        let pitch = 2 * columns + 3;
        let x: Vec<f32> = (0..rows * pitch).map(|n| n as f32 * 0.37).collect();
        let first = if spacing == Spacing::Reversed { columns - 1 } else { 0 };
        let want = |n: usize| {
            let (row, column) = (n / pitch, n % pitch);
            let place =
                (row * pitch + first).wrapping_add_signed(column as isize * spacing as isize);
            if column < columns {
                (x[place] - (row * 100) as f32).abs() + x[place] * 3.0
            } else {
                UNTOUCHED
            }
        };
        let want: Vec<f32> = (0..x.len()).map(want).collect();
        let by_row: Vec<f32> = (0..rows).map(|row| (row * 100) as f32).collect();
        let plain = if spacing == Spacing::Adjacent {
            formula()
        } else {
            spaced(&formula(), &[(1, spacing)])
        };
        let joined = paired(&plain, |operand| operand == 2);
        for (isa, links, streams) in
            Isa::available().flat_map(|isa| [(isa, &plain, false), (isa, &joined, true)])
        {
            let (mut got, three) = (vec![UNTOUCHED; x.len()], 3.0f32);
            let operands = [
                Input::rows(got.as_mut_ptr().cast(), 4 * pitch as isize),
                Input::rows(x.as_ptr().wrapping_add(first).cast(), 4 * pitch as isize),
                Input { data: by_row.as_ptr().cast(), row_stride: 4, splat: true },
                Input::scalar((&raw const three).cast()),
            ];
            let (stream, ahead) = (
                streams.then_some((operands[0], 4)),
                &[Ahead { start: std::ptr::null(), step: -256 }],
            );
            let run = Run { stream, ahead, ..plain_run(rows, columns, links, &operands) };
            // SAFETY: each operand holds the run's elements as `f32`.
            unsafe { kernels(DType::F32).unwrap().call(isa, &run) };
            stream_fence();
            assert_eq!(got, want, "{isa}, {rows} by {columns}, {spacing:?}");
        }
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[allow(dead_code, reason = "the kernel uses it")] [u8; 64]);

#[test]
fn folds_see_each_element_once() {
    let directions = [Direction::Down, Direction::Along, Direction::Whole];
    for ((rows, columns), direction) in
        extents().flat_map(|extents| directions.map(|way| (extents, way)))
    {
        // Small negative integers: their sums are exact, and padding with zeros would show.
        let x: Vec<f32> = (0..rows * columns).map(|n| -1.0 - (n * n % 101) as f32).collect();
        let (lanes, lane_of) = match direction {
            Direction::Down => (columns, (|n, columns| n % columns) as fn(usize, usize) -> usize),
            Direction::Along => (rows, (|n, columns| n / columns) as _),
            Direction::Whole => (1, (|_, _| 0) as fn(usize, usize) -> usize),
        };
        let mut want =
            [0.0, f32::MIN, f32::MAX].map(|start| [vec![start; lanes], vec![UNTOUCHED]].concat());
        for (n, &x) in x.iter().enumerate() {
            let [sum, max, min] = want.each_mut().map(|results| &mut results[lane_of(n, columns)]);
            (*sum, *max, *min) = (*sum + x, max.max(x), min.min(x));
        }
        let statistics = [Statistic::Sum, Statistic::Max, Statistic::Min];
        let folds: Vec<_> = statistics
            .into_iter()
            .zip(0..)
            .map(|(statistic, target)| axiswise_chain::Fold { statistic, target })
            .collect();
        let feeds =
            folds.iter().map(|fold| Link::new(fold.statistic.feed(), Place::Fold(fold.target)));
        let links: Vec<_> = [Link::new(Load, Operand(3))].into_iter().chain(feeds).collect();
        for isa in Isa::available() {
            let mut got = [(); 3].map(|()| vec![UNTOUCHED; lanes + 1]);
            let mut states =
                vec![Line([0xFF; 64]); 3 * direction.state_bytes(rows, 4 * columns) / 64];
            let mut operands =
                got.each_mut().map(|results| Input::row(results.as_mut_ptr().cast())).to_vec();
            operands.push(Input::rows(x.as_ptr().cast(), 4 * columns as isize));
            let (states, doubt) = (states.as_mut_ptr().cast(), AtomicBool::new(false));
            let folding = &Folding { direction, states, length: 1.0, sums: None, doubt: &doubt };
            let run =
                Run { folds: &folds[..], folding, ..plain_run(rows, columns, &links, &operands) };
            // SAFETY: the operands hold the run's elements and lanes, and the states have their size.
            unsafe { kernels(DType::F32).unwrap().call(isa, &run) };
            assert_eq!(
                (&got, doubt.into_inner()),
                (&want, false),
                "{isa}, {rows} by {columns}, {direction:?}"
            );
        }
    }
}
