//! Every way of cutting a run touches each element once, and nothing else.
#![allow(unsafe_code)]

use axiswise_chain::Place::{Constant, Local, Operand};
use axiswise_chain::{Action::*, *};
use axiswise_dtype::DType;
use axiswise_simd::{Isa, stream_fence};
use axiswise_span::{Input, Spacing};
use std::sync::atomic::AtomicBool;

const UNTOUCHED: f32 = -7.0;

fn extents() -> impl Iterator<Item = (usize, usize)> {
    let columns = [1, 5, 16, 37, 64, 81, 128, 200, 384, 600, 1600];
    [1, 3, 8, 19, 300].into_iter().flat_map(move |rows| columns.map(|columns| (rows, columns)))
}

/// The steps in order: each writes the local with its own number, unless it has another target.
fn links(steps: &[(Action, &[Place], Option<Target>)]) -> Links {
    let link = |(&(action, inputs, target), own): (&(Action, &[Place], Option<Target>), u32)| {
        Link::new(action, inputs.iter().copied(), target.unwrap_or(Target::Local(own)))
    };
    Links::new(&steps.iter().zip(0..).map(link).collect::<Vec<_>>(), steps.len())
}

fn actions(links: &Links) -> Vec<Action> {
    links.links.iter().map(Link::action).collect()
}

fn feeds(fold: u32) -> Option<Target> {
    Some(Target::Folds([fold; 3]))
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[allow(dead_code, reason = "the kernel uses it")] [u8; 64]);

/// Runs a chain of `f32` with prefetches, whose `statistics` go to the first operands.
///
/// # Safety
/// The operands hold the run's elements and lanes.
unsafe fn run(
    (isa, stream): (Isa, bool),
    (rows, columns): (usize, usize),
    Links { links, locals, .. }: &Links,
    operands: &[Input],
    (direction, statistics): (Direction, &[Statistic]),
) {
    let folds = statistics.iter().zip(0..).map(|(&statistic, target)| Fold { statistic, target });
    let folds = &folds.collect::<Vec<_>>();
    let mut states =
        vec![Line([0xFF; 64]); folds.len() * direction.state_bytes(rows, 4 * columns) / 64];
    let (states, doubt) = (states.as_mut_ptr().cast(), AtomicBool::new(false));
    let folding = &Folding { direction, states, length: 1.0, sums: None, doubt: &doubt };
    let ahead = &[Ahead { start: std::ptr::null(), step: -256 }; 3][..rows % 4];
    let (operands, locals) = (operands.as_ptr(), *locals);
    let run = Run { rows, columns, links, locals, operands, stream, ahead, folds, folding };
    // SAFETY: the caller's promise, and the states have their size.
    unsafe { kernels(DType::F32).unwrap().call(isa, &run) };
    stream_fence();
    assert!(!doubt.into_inner());
}

#[test]
fn common_runs_become_one_link() {
    let (x, y, output) = (Operand(1), Operand(2), Some(Target::Output(0)));
    let blend = |b| {
        links(&[
            (Multiply, &[x, Constant(3)], None),
            (Multiply, &[y, b], None),
            (Add, &[Local(0), Local(1)], None),
            (Add, &[Local(2), Constant(3)], output),
        ])
    };
    assert_eq!(actions(&blend(Constant(4))), [BlendAdd]);
    assert_eq!(actions(&blend(Operand(4))), [Multiply, MultiplyAdd, Add]);
    let cosine = links(&[
        (Square, &[y], None),
        (FeedSum, &[Local(0)], feeds(0)),
        (Multiply, &[x, y], None),
        (FeedSum, &[Local(2)], feeds(1)),
        (Square, &[x], None),
        (FeedSum, &[Local(4)], feeds(2)),
    ]);
    assert_eq!(cosine.links, [Link::new(FeedGram, [x, y], Target::Folds([1, 2, 0]))]);
}

#[test]
fn a_link_does_not_wait_past_a_store_to_its_input() {
    let (x, output) = (Operand(1), Some(Target::Output(0)));
    let chain = |stored| {
        let store = Some(Target::Operand(stored));
        links(&[(Multiply, &[x, x], None), (Abs, &[x], store), (Add, &[Local(0), x], output)])
    };
    assert_eq!(actions(&chain(1)), [Multiply, Abs, Add]);
    assert_eq!(actions(&chain(2)), [Abs, MultiplyAdd]);
}

#[test]
fn strips_cover_any_extents_at_any_spacing() {
    // |x − row| + x · 3 + row², where `row` has one value for each row.
    let formula = links(&[
        (Subtract, &[Operand(1), Operand(2)], None),
        (Abs, &[Local(0)], None),
        (Multiply, &[Operand(1), Constant(3)], None),
        (Add, &[Local(1), Local(2)], None),
        (Square, &[Operand(2)], None),
        (Add, &[Local(3), Local(4)], Some(Target::Output(0))),
    ]);
    let spacings = [Spacing::Adjacent, Spacing::Reversed, Spacing::EverySecond];
    let layouts = spacings.into_iter().flat_map(|spacing| [(spacing, 0), (spacing, 3)]);
    for ((rows, columns), (spacing, gap)) in
        extents().flat_map(|extents| layouts.clone().map(move |layout| (extents, layout)))
    {
        let [pitch, stride] =
            [1, (spacing as isize).unsigned_abs()].map(|step| step * columns + gap);
        let x: Vec<f32> = (0..rows * stride).map(|n| n as f32 * 0.37).collect();
        let first = if spacing == Spacing::Reversed { columns - 1 } else { 0 };
        let by_row: Vec<f32> = (0..rows).map(|row| (row * 100) as f32).collect();
        let mut want = vec![UNTOUCHED; rows * pitch + 16];
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let x =
                x[(row * stride + first).wrapping_add_signed(column as isize * spacing as isize)];
            want[row * pitch + column] =
                (x - by_row[row]).abs() + x * 3.0 + by_row[row] * by_row[row];
        }
        let fitted = formula.spaced(&[(1, spacing)]).unwrap();
        for way in Isa::available().flat_map(|isa| [(isa, false), (isa, true)]) {
            let (mut got, three) = (vec![UNTOUCHED; want.len()], 3.0f32);
            let operands = [
                Input::rows(got.as_mut_ptr().cast(), 4 * pitch as isize),
                Input::rows(x.as_ptr().wrapping_add(first).cast(), 4 * stride as isize),
                Input { data: by_row.as_ptr().cast(), row_stride: 4, splat: true },
                Input::scalar((&raw const three).cast()),
            ];
            // SAFETY: each operand holds the run's elements as `f32`.
            unsafe { run(way, (rows, columns), &fitted, &operands, (Direction::Whole, &[])) };
            assert!(got == want, "{way:?}, {rows} by {columns}, {spacing:?}, gap {gap}");
        }
    }
}

/// The results of `statistics` of `x`, each followed by an element that is to stay untouched.
fn folded(
    isa: Isa,
    x: &[f32],
    (rows, columns): (usize, usize),
    direction: Direction,
    statistics: &[Statistic],
) -> Vec<Vec<f32>> {
    let input = [Operand(statistics.len() as u32)];
    let feed = |(statistic, fold): (&Statistic, u32)| (statistic.feed(), &input[..], feeds(fold));
    let links = links(&statistics.iter().zip(0..).map(feed).collect::<Vec<_>>());
    let lanes = lane_of(direction, columns, x.len() - 1) + 1;
    let mut got = vec![vec![UNTOUCHED; lanes + 1]; statistics.len()];
    let mut operands: Vec<_> =
        got.iter_mut().map(|lanes| Input::row(lanes.as_mut_ptr().cast())).collect();
    operands.push(Input::rows(x.as_ptr().cast(), 4 * columns as isize));
    // SAFETY: the operands hold the run's elements and lanes.
    unsafe { run((isa, false), (rows, columns), &links, &operands, (direction, statistics)) };
    got
}

fn lane_of(direction: Direction, columns: usize, element: usize) -> usize {
    match direction {
        Direction::Down => element % columns,
        Direction::Along => element / columns,
        Direction::Whole => 0,
    }
}

fn folding_runs() -> impl Iterator<Item = ((usize, usize), Direction)> {
    let directions = [Direction::Down, Direction::Along, Direction::Whole];
    extents().flat_map(move |extents| directions.map(|direction| (extents, direction)))
}

#[test]
fn folds_see_each_element_once() {
    for ((rows, columns), direction) in folding_runs() {
        // Small negative integers: their sums are exact, and padding with zeros would show.
        let x: Vec<f32> = (0..rows * columns).map(|n| -1.0 - (n * n % 31) as f32).collect();
        let lanes = lane_of(direction, columns, x.len() - 1) + 1;
        let mut want =
            [0.0, f32::MIN, f32::MAX].map(|start| [vec![start; lanes], vec![UNTOUCHED]].concat());
        for (n, &x) in x.iter().enumerate() {
            let lane = lane_of(direction, columns, n);
            let [sum, max, min] = want.each_mut().map(|results| &mut results[lane]);
            (*sum, *max, *min) = (*sum + x, max.max(x), min.min(x));
        }
        for isa in Isa::available() {
            let statistics = [Statistic::Sum, Statistic::Max, Statistic::Min];
            let got = folded(isa, &x, (rows, columns), direction, &statistics);
            assert!(got == want, "{isa}, {rows} by {columns}, {direction:?}");
        }
    }
}

#[test]
fn strips_and_instruction_sets_do_not_change_the_order_of_additions() {
    for (extents, direction) in folding_runs() {
        let x: Vec<f32> = (0..extents.0 * extents.1).map(|n| (n as f32).sin()).collect();
        let mut first = None;
        // One link takes the run whole, and two take it in strips.
        for (isa, count) in Isa::available().flat_map(|isa| [(isa, 1), (isa, 2)]) {
            let sums = folded(isa, &x, extents, direction, &vec![Statistic::Sum; count]).pop();
            let first = first.get_or_insert(sums.clone());
            assert!(sums == *first, "{isa}, {extents:?}, {direction:?}, {count} links");
        }
    }
}

#[test]
fn a_row_keeps_its_bound_wherever_its_one_large_element_is() {
    // Each is lost if it is added alone to 1.
    let small = f32::EPSILON / 2.0;
    for columns in [64, 79, 127, 128, 367, 383, 384, 385, 767] {
        let x: Vec<f32> = (0..columns * columns)
            .map(|n| if n % (columns + 1) == 0 { 1.0 } else { small })
            .collect();
        let want = 1.0 + (columns - 1) as f64 * f64::from(small);
        for isa in Isa::available() {
            let sums = &folded(isa, &x, (columns, columns), Direction::Along, &[Statistic::Sum])[0];
            let is_near = |&sum: &f32| (f64::from(sum) - want).abs() <= 9.0 * f64::from(small);
            assert!(sums[..columns].iter().all(is_near), "{isa}, {columns} columns");
        }
    }
}
