//! Every operation on every dtype, by family.

use crate::bits::{SEGMENTS, Values};
use crate::trial::Trial;
use axiswise::{Along, Binary, Bins, Context, Conversion, DType, Expr, Normalization, Op, Operand};
use axiswise::{Over, QuantileMethod, Quantiles, Reduction, Row, Scan, SegmentOp, Segments};

pub struct Family {
    pub name: &'static str,
    /// The most elements on which all its calls are affordable. Larger arrays get a sample.
    pub affordable: usize,
    calls: fn(&Trial<'_>, DType),
}

impl Family {
    pub fn run(&self, trial: &Trial<'_>) {
        DType::ALL.into_iter().for_each(|dtype| (self.calls)(trial, dtype));
    }
}

pub const FAMILIES: [Family; 8] = [
    Family { name: "elementwise", affordable: 600, calls: elementwise },
    Family { name: "casts", affordable: 2000, calls: casts },
    Family { name: "reductions", affordable: 3000, calls: reductions },
    Family { name: "norms", affordable: 3000, calls: norms },
    Family { name: "scans", affordable: 2000, calls: scans },
    Family { name: "rows", affordable: 6000, calls: rows },
    Family { name: "selection", affordable: 3000, calls: selection },
    Family { name: "fused", affordable: 6000, calls: fused },
];

fn axes(trial: &Trial<'_>) -> impl Iterator<Item = (isize, usize)> {
    (0..).zip(trial.case.shape.iter().copied())
}

/// Each axis, all of them, and the outer two.
fn axis_sets(trial: &Trial<'_>) -> Vec<Vec<isize>> {
    let rank = trial.case.shape.len() as isize;
    let several = [(0..rank).collect(), vec![0, -1]].into_iter().take(rank as usize - 1);
    (0..rank).map(|axis| vec![axis]).chain(several).collect()
}

fn elementwise(trial: &Trial<'_>, dtype: DType) {
    let shape = &trial.case.shape[..];
    let [row, mut column] = [shape[shape.len() - 1..].to_vec(), shape.to_vec()];
    column[shape.len() - 1] = 1;
    // An integer zero or negative would make the divisions and `pow` fail.
    let others = if dtype.is_inexact() { trial.case.values } else { Values::Positive };
    for op in Op::all() {
        let forms = if op.arity() == 1 { 1 } else { 4 };
        for (form, other_shape) in [shape, &row, &column, &[]].into_iter().enumerate().take(forms) {
            let views = || {
                let first = trial.x(if op == Op::Select { DType::Bool } else { dtype });
                let other = |number| trial.input(dtype, other_shape, others, number as u64);
                [first].into_iter().chain((1..op.arity()).map(other)).collect::<Vec<_>>()
            };
            trial.check_both(
                format_args!("{} {dtype}, form {form}", op.name()),
                |context| context.map(op, &views().iter().map(Operand::from).collect::<Vec<_>>()),
                |context, out| {
                    context.map_into(
                        op,
                        &views().iter().map(Operand::from).collect::<Vec<_>>(),
                        out,
                    )
                },
            );
        }
    }
    for op in [Binary::Subtract, Binary::FloorDivide, Binary::Pow, Binary::Less] {
        trial.check_both(
            format_args!("{} {dtype} and 3, in place", op.name()),
            |context| context.binary(op, trial.x(dtype), 3),
            |context, out| {
                context.astype_into(&trial.x(dtype), false, out)?;
                context.binary_in_place(op, out, 3)
            },
        );
    }
}

fn casts(trial: &Trial<'_>, dtype: DType) {
    for (to, saturate) in DType::ALL.into_iter().flat_map(|to| [(to, false), (to, true)]) {
        trial.check_both(
            format_args!("{dtype} to {to}, saturating: {saturate}"),
            |context| context.astype(&trial.x(dtype), Conversion::to(to).saturate(saturate)),
            |context, out| context.astype_into(&trial.x(dtype), saturate, out),
        );
    }
    trial.check_both(
        format_args!("{dtype} transposed"),
        |context| context.copy(&trial.x(dtype).transpose(), None),
        |context, out| context.copy_into(trial.x(dtype).transpose(), out),
    );
}

fn reductions(trial: &Trial<'_>, dtype: DType) {
    let mask = trial.y(DType::Bool);
    for axes in axis_sets(trial) {
        let (plain, masked) = (Over::axes(&axes), Over::axes(&axes).mask(&mask));
        for &op in Reduction::ALL {
            let masked = if op.takes_initial() { masked.initial(true) } else { masked };
            for (over, kind) in [(plain, "plain"), (masked, "masked")] {
                trial.check_both(
                    format_args!("{op} {dtype} over {axes:?}, {kind}"),
                    |context| context.reduce(op, &trial.x(dtype), over),
                    |context, out| context.reduce_into(op, &trial.x(dtype), over, out),
                );
            }
            trial.check(format_args!("{op} {dtype} over {axes:?}, to f64"), &|context| {
                Ok(vec![context.reduce(op, &trial.x(dtype), plain.dtype(DType::F64))?])
            });
        }
        trial.check(format_args!("summaries {dtype} over {axes:?}"), &|context| {
            let found = context.summaries(&trial.x(dtype), plain)?;
            let always = [found.nan, found.inf, found.zeros, found.mean, found.std, found.norm];
            Ok(always.into_iter().chain(found.min).chain(found.max).collect())
        });
        trial.check(format_args!("streamed var {dtype} over {axes:?}"), &|context| {
            let mut variance = context.accumulator(Reduction::Var, dtype, plain)?;
            variance.update(&trial.x(dtype))?;
            variance.update_where(&trial.y(dtype), &mask)?;
            Ok(vec![variance.finish()?])
        });
    }
}

fn norms(trial: &Trial<'_>, dtype: DType) {
    let (mask, x, y) = (trial.y(DType::Bool), || trial.x(dtype), || trial.y(dtype));
    let weights = || trial.positive(dtype.real(), &trial.case.shape);
    for axes in axis_sets(trial) {
        for (over, kind) in
            [(Over::axes(&axes), "plain"), (Over::axes(&axes).mask(&mask), "masked")]
        {
            for ord in [0.0, 1.0, 3.0, -0.5, f64::INFINITY] {
                trial.check_both(
                    format_args!("norm {ord} {dtype} over {axes:?}, {kind}"),
                    |context| context.vector_norm(&x(), ord, over),
                    |context, out| context.vector_norm_into(&x(), ord, over, out),
                );
            }
            trial.check_both(
                format_args!("vecdot {dtype} over {axes:?}, {kind}"),
                |context| context.vecdot(&x(), &y(), over),
                |context, out| context.vecdot_into(&x(), &y(), over, out),
            );
            trial.check_both(
                format_args!("average {dtype} over {axes:?}, {kind}"),
                |context| context.average(&x(), &weights(), over),
                |context, out| context.average_into(&x(), &weights(), over, out),
            );
        }
    }
}

fn scans(trial: &Trial<'_>, dtype: DType) {
    for (axis, _) in axes(trial) {
        let plain = Along::axis(axis);
        for along in [plain, plain.reverse(true).exclusive(true), plain.include_initial(true)] {
            for &op in Scan::ALL.iter() {
                trial.check_both(
                    format_args!("{} {dtype} {along:?}", op.name()),
                    |context| context.scan(op, &trial.x(dtype), along),
                    |context, out| context.scan_into(op, &trial.x(dtype), along, out),
                );
            }
        }
    }
}

fn rows(trial: &Trial<'_>, dtype: DType) {
    for (axis, extent) in axes(trial) {
        let weight = trial.positive(dtype.real(), &[extent]);
        let bias = trial.input(dtype.real(), &[extent], Values::Everyday, 1);
        for &op in Normalization::ALL.iter() {
            let (weight, bias) = (op.takes_weight().then_some(&*weight), &*bias);
            let row = Row::axis(axis).weight(weight).bias(op.takes_bias().then_some(bias));
            trial.check_both(
                format_args!("{} {dtype} along {axis}", op.name()),
                |context| context.normalize(op, &trial.x(dtype), row),
                |context, out| context.normalize_into(op, &trial.x(dtype), row, out),
            );
        }
    }
}

fn selection(trial: &Trial<'_>, dtype: DType) {
    let x = || trial.x(dtype);
    for (axis, extent) in axes(trial) {
        for k in [1, extent.min(5), extent.div_ceil(3).min(300)] {
            trial.check(format_args!("top and bottom {k} {dtype} along {axis}"), &|context| {
                let (top, low) = (context.top_k(&x(), k, axis)?, context.bottom_k(&x(), k, axis)?);
                Ok(vec![top.values, top.indices, low.values, low.indices])
            });
        }
    }
    for axes in axis_sets(trial) {
        trial.check(format_args!("medians {dtype} over {axes:?}"), &|context| {
            Ok(vec![context.median(&x(), &axes[..])?, context.nanmedian(&x(), &axes[..])?])
        });
        for method in [QuantileMethod::Linear, QuantileMethod::Nearest] {
            trial.check(format_args!("{method:?} quantiles {dtype} over {axes:?}"), &|context| {
                let q = Quantiles::from([0.0, 0.3, 0.99]).method(method);
                Ok(vec![context.nanquantile(&x(), q, &axes[..])?])
            });
        }
    }
    let uneven = Bins::Edges(&[-50.0, -1.0, 0.0, 0.3, 7.0]);
    for bins in [20.into(), Bins::within(64, -4.0, 9.0), Bins::within(700, -9.0, 90.0), uneven] {
        trial.check(format_args!("histogram {dtype} {bins:?}"), &|context| {
            context.histogram(&x(), bins).map(|found| vec![found.counts, found.edges])
        });
    }
    let ids = |dtype| trial.input(dtype, &trial.case.shape[..1], Values::Ids, 0);
    for &op in SegmentOp::ALL.iter() {
        trial.check(format_args!("{} {dtype}", op.name()), &|context| {
            let (segments, picks) = (Segments::from(SEGMENTS), [SegmentOp::Min, SegmentOp::Max]);
            let segments = if picks.contains(&op) { segments.initial(true) } else { segments };
            Ok(vec![context.segment_reduce(op, &x(), &ids(DType::I32), segments)?])
        });
    }
    trial.check(format_args!("bincount {dtype}"), &|context| {
        let (ids, weights) = (ids(dtype), trial.positive(DType::F32, &trial.case.shape[..1]));
        Ok(vec![context.bincount(&ids, None, 0)?, context.bincount(&ids, Some(&weights), 9)?])
    });
}

fn fused(trial: &Trial<'_>, dtype: DType) {
    type Chain = for<'a> fn(Expr<'a>, Expr<'a>, Over<'static>) -> Expr<'a>;
    let chains: [(&str, Chain); 6] = [
        ("polynomial", |x, y, _| (&x * &x + &y) * 0.5 - x.abs().sqrt()),
        ("activation", |x, y, _| x.greater(&y).where_(x.tanh(), y.exp()).astype(DType::BF16)),
        ("distance", |x, y, over| (x - y).square().sum(over).sqrt()),
        ("peak", |x, y, over| (x * y).abs().argmax(over)),
        ("standard score", |x, _, over| (&x - x.mean(over)) / (x.var(over) + 1e-5).sqrt()),
        ("softmax", |x, _, over| (&x - x.max(over)).exp() / (&x - x.max(over)).exp().sum(over)),
    ];
    for axes in axis_sets(trial) {
        for (name, chain) in chains {
            trial.check(format_args!("{name} {dtype} over {axes:?}"), &|context: &Context| {
                let (x, y) = (trial.x(dtype).into(), trial.y(dtype).into());
                Ok(context.evaluate([chain(x, y, Over::axes(&axes).keepdims(true))])?.into())
            });
        }
    }
}
