//! Operations with arbitrary arguments, on a view that was accepted.

use crate::campaign::{accept, trace};
use crate::tape::Tape;
use axiswise::{Along, Bins, Context, Normalization, Op, Operand, Order, Over, Reduction, Result};
use axiswise::{Row, Scan, SegmentOp, Tensor, TensorRef, View};
use std::sync::LazyLock;

/// More elements than this are a long job, which a broadcast can ask for by rights.
pub const LONGEST: usize = 20_000;

pub static SERIAL: LazyLock<Context> =
    LazyLock::new(|| Context::builder().threads(1).pool_limit(0).build().unwrap());

pub fn over(tape: &mut Tape<'_>, rank: usize) -> Over<'static> {
    let mut over = if tape.one_in(4) { Over::all() } else { Over::axes(tape.axes(rank)) };
    over = over.keepdims(tape.one_in(2));
    match tape.below(16) {
        15 => over.correction(tape.float()),
        14 => over.initial(tape.float()),
        13 => over.dtype(tape.dtype()),
        _ => over,
    }
}

pub fn along(tape: &mut Tape<'_>, rank: usize) -> Along {
    let along = Along::axis(tape.axis(rank)).reverse(tape.one_in(2)).exclusive(tape.one_in(4));
    along.include_initial(tape.one_in(4)).dtype(tape.one_in(8).then(|| tape.dtype()))
}

pub fn op(tape: &mut Tape<'_>) -> Op {
    tape.pick(&Op::all().collect::<Vec<_>>())
}

/// Any text that tells two values apart, unless both are NaN.
pub fn values(x: &TensorRef) -> String {
    format!("{:?}", x.scalars().take(200).collect::<Vec<_>>())
}

/// Checks that a copy has the view's elements, and makes a few other calls.
pub fn exercise(x: &TensorRef, tape: &mut Tape<'_>) {
    accept();
    trace(format_args!("{} {:?} {:?}", x.dtype(), x.shape(), x.byte_strides()));
    if x.len() > LONGEST {
        return;
    }
    if let Ok(copy) = SERIAL.copy(x, Order::RowMajor) {
        assert_eq!(values(&copy), values(x), "the copy differs");
    }
    for _ in 0..3 {
        // Any answer will do, but a panic, a fault or none.
        let _ = call(x, tape);
    }
}

fn call(x: &TensorRef, tape: &mut Tape<'_>) -> Result<Tensor> {
    let (context, rank, choice) = (&*SERIAL, x.rank(), tape.below(16));
    trace(format_args!("call {choice}"));
    match choice {
        0 | 1 => context.reduce(tape.pick(Reduction::ALL), x, over(tape, rank)),
        2 => {
            let mask = context.astype(x, axiswise::DType::Bool)?;
            context.reduce(tape.pick(Reduction::ALL), x, over(tape, rank).mask(&mask))
        }
        3 => context.summaries(x, over(tape, rank)).map(|found| found.std),
        4 => {
            let op = op(tape);
            let other = if tape.one_in(2) { x.view().transpose() } else { x.view() };
            let operands = [Operand::from(x), Operand::from(&other), tape.float().into()];
            context.map(op, &operands[..op.arity()])
        }
        5 => context.astype(x, tape.dtype()),
        6 => context.scan(tape.pick(Scan::ALL), x, along(tape, rank)),
        7 => {
            let row = Row::axis(tape.axis(rank)).eps(tape.float());
            context.normalize(tape.pick(Normalization::ALL), x, row)
        }
        8 => context.vector_norm(x, tape.float(), over(tape, rank)),
        9 => context.vecdot(x, x, over(tape, rank)),
        10 => context.average(x, x, over(tape, rank)),
        11 => context.top_k(x, tape.size(), tape.axis(rank)).map(|top| top.indices),
        12 if tape.one_in(2) => context.quantile(x, [tape.float(), 0.5], over(tape, rank)),
        12 => context.nanmedian(x, over(tape, rank)),
        13 => {
            let range = tape.one_in(2).then(|| (-tape.float(), tape.float()));
            context
                .histogram(x, Bins::Equal { count: tape.size(), range })
                .map(|found| found.counts)
        }
        14 => {
            let rows = x.shape().first().map_or(0, |&rows| rows.min(70));
            let ids = tape.list(rows, |tape| tape.below(3) as i64);
            let (op, ids) = (tape.pick(&SegmentOp::ALL[..]), View::new(&ids, &[rows])?);
            context.segment_reduce(op, x, &ids, tape.size())
        }
        _ => {
            let mut stream =
                context.accumulator(tape.pick(Reduction::ALL), x.dtype(), over(tape, rank))?;
            stream.update(x)?;
            stream.update(x)?;
            stream.finish()
        }
    }
}
