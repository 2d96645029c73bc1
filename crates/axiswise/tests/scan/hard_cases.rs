//! Cases that plain loops get wrong, each along rows, down columns and on every context.

use crate::support::CONTEXTS;
use axiswise::{
    Along, Context, DType, Normalization, Order, Reduction, Result, Row, Scan, Tensor, TensorRef,
    View, ViewMut,
};
use std::fmt::Debug;

/// Runs `call` on copies of a lane, which lie along axis 1, and hands `check` each one's results.
fn on_every_path(
    lane: &[f64],
    dtype: DType,
    call: impl Fn(&Context, &TensorRef) -> Result<Tensor>,
    check: impl Fn(&[f64]),
) -> Result<()> {
    let one = View::new(lane, &[1, lane.len()])?.astype(dtype)?;
    for (copies, order) in
        [1, 3, 70].into_iter().flat_map(|it| [(it, Order::RowMajor), (it, Order::ColumnMajor)])
    {
        if copies * lane.len() > 1 << 20 {
            continue;
        }
        let x = one.view().broadcast(&[copies, lane.len()])?.copy(order)?;
        for context in CONTEXTS.iter() {
            let results = call(context, &x)?.astype(DType::F64)?.to_vec::<f64>()?;
            results.chunks(results.len() / copies).for_each(&check);
        }
    }
    Ok(())
}

fn equals(want: &[f64]) -> impl Fn(&[f64]) {
    let text = |values: &dyn Debug| format!("{values:?}");
    move |got| assert_eq!(text(&got), text(&want))
}

fn ends_with(want: f64) -> impl Fn(&[f64]) {
    move |got| assert_eq!(got.last(), Some(&want))
}

fn scan(op: Scan) -> impl Fn(&Context, &TensorRef) -> Result<Tensor> {
    move |context, x| context.scan(op, x, 1)
}

fn normalize(op: Normalization, eps: f64) -> impl Fn(&Context, &TensorRef) -> Result<Tensor> {
    move |context, x| context.normalize(op, x, Row::axis(1).eps(eps))
}

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

#[test]
fn sums_keep_small_terms_and_come_back_from_overflow() -> Result<()> {
    let after_large = |large: f64| [vec![large], vec![1.0; 1024]].concat();
    let sum = || scan(Scan::CumSum);
    on_every_path(&after_large(16_777_216.0), DType::F32, sum(), ends_with(16_778_240.0))?;
    on_every_path(&[1.0; 640], DType::BF16, sum(), ends_with(640.0))?;
    for (dtype, huge) in [(DType::F32, 2f64.powi(127)), (DType::F64, 2f64.powi(1023))] {
        on_every_path(&[1.0, huge, huge, -huge], dtype, sum(), equals(&[1.0, huge, INF, huge]))?;
    }
    let exact = View::new(&[1i64 << 53, 1], &[2])?.cumsum(0)?;
    assert_eq!(exact.to_vec::<i64>()?, [1 << 53, (1 << 53) + 1]);
    Ok(())
}

#[test]
fn products_come_back_from_overflow_and_underflow() -> Result<()> {
    for dtype in [DType::F32, DType::F64] {
        on_every_path(&[2.0, 0.5].repeat(4096), dtype, scan(Scan::CumProd), ends_with(1.0))?;
        for factors in [[4.0, 0.25], [0.25, 4.0]] {
            let lane = factors.map(|factor| vec![factor; 20_000]).concat();
            on_every_path(&lane, dtype, scan(Scan::CumProd), ends_with(1.0))?;
        }
    }
    Ok(())
}

#[test]
fn a_product_far_out_of_range_is_neither_zero_nor_infinite() -> Result<()> {
    let (tiny, huge) = (2f64.powi(-120), 2f64.powi(120));
    for (dtype, run) in [DType::F32, DType::F64].into_iter().flat_map(|it| [(it, 70), (it, 9000)]) {
        for (first, special, then) in [(tiny, -INF, tiny), (huge, 0.0, huge), (0.5, INF, 0.5)] {
            let lane = [vec![first; run], vec![special], vec![then; run]].concat();
            on_every_path(&lane, dtype, scan(Scan::CumProd), ends_with(special))?;
        }
    }
    Ok(())
}

#[test]
fn special_values_stay_and_spoil_nothing_before_them() -> Result<()> {
    for (dtype, at) in [DType::F32, DType::F64].into_iter().flat_map(|it| [(it, 2), (it, 45)]) {
        for special in [0.0, INF, NAN] {
            let mut lane = [4.0, 0.25].repeat(60);
            lane[at] = special;
            let running = |start: f64, step: fn(f64, f64) -> f64| -> Vec<f64> {
                (1..=lane.len()).map(|end| lane[..end].iter().copied().fold(start, step)).collect()
            };
            on_every_path(&lane, dtype, scan(Scan::CumProd), equals(&running(1.0, |a, b| a * b)))?;
            on_every_path(&lane, dtype, scan(Scan::CumSum), equals(&running(0.0, |a, b| a + b)))?;
        }
    }
    Ok(())
}

#[test]
fn a_narrow_product_is_rounded_once() -> Result<()> {
    // The product is a little over a tie of `f16`, which it would be rounded to in `f32`.
    let bit = |place: i32| 2f64.powi(-place);
    let lane = [1.0 + bit(11), 1.0 + bit(13) + bit(23), 1.0 - bit(13), 1.0 - bit(24)];
    let narrow = |context: &Context, x: &TensorRef| {
        context.scan(Scan::CumProd, x, Along::axis(1).dtype(DType::F16))
    };
    on_every_path(&lane, DType::F32, narrow, ends_with(1.0 + bit(10)))
}

#[test]
fn extremes_start_from_the_first_element_and_keep_nan() -> Result<()> {
    let max = || scan(Scan::CumMax);
    for dtype in [DType::I8, DType::I64, DType::F8E4M3, DType::F16, DType::F32] {
        on_every_path(&[-3.0, -5.0, -1.0], dtype, max(), equals(&[-3.0, -3.0, -1.0]))?;
    }
    on_every_path(&[2.0, -NAN, 7.0], DType::F32, max(), equals(&[2.0, NAN, NAN]))?;
    on_every_path(&[-0.0, 0.0, -0.0], DType::BF16, max(), equals(&[-0.0, 0.0, 0.0]))
}

#[test]
fn softmax_has_its_special_values() -> Result<()> {
    for dtype in [DType::F16, DType::F32, DType::F64] {
        let softmax = || normalize(Normalization::Softmax, 0.0);
        on_every_path(&[1e4, -INF, 1e4], dtype, softmax(), equals(&[0.5, 0.0, 0.5]))?;
        for lane in [[-INF, -INF], [1.0, INF], [NAN, 1.0]] {
            on_every_path(&lane, dtype, softmax(), equals(&[NAN; 2]))?;
            on_every_path(
                &lane,
                dtype,
                normalize(Normalization::LogSoftmax, 0.0),
                equals(&[NAN; 2]),
            )?;
        }
        // Whole parts of a long lane are masked out.
        let masked = [vec![-INF; 100_000], vec![3.0]].concat();
        on_every_path(&masked, dtype, softmax(), ends_with(1.0))?;
    }
    Ok(())
}

#[test]
fn logarithms_keep_a_tiny_rest() -> Result<()> {
    let log_sum = |context: &Context, x: &TensorRef| context.reduce(Reduction::LogSumExp, x, 1);
    let near =
        |want: f64| move |got: &[f64]| assert!((got[0] / want - 1.0).abs() < 1e-15, "{got:?}");
    on_every_path(&[0.0, -50.0], DType::F64, log_sum, near(1.9287498479639178e-22))?;
    let log_softmax = normalize(Normalization::LogSoftmax, 0.0);
    on_every_path(&[0.0, -50.0], DType::F64, log_softmax, near(-1.9287498479639178e-22))?;
    for (lane, want) in
        [([-INF, -INF], -INF), ([INF, INF], INF), ([INF, NAN], NAN), ([-INF, 3.0], 3.0)]
    {
        on_every_path(&lane, DType::F32, log_sum, equals(&[want]))?;
    }
    assert_eq!(Tensor::zeros(DType::F32, &[0])?.logsumexp(..)?.item::<f32>()?, f32::NEG_INFINITY);
    Ok(())
}

#[test]
fn a_constant_lane_gives_exactly_the_bias() -> Result<()> {
    for (value, length) in [(0.1, 7), (1e30, 300), (-1e-40, 33), (1e6 + 0.3, 40_001)] {
        let bias = Tensor::from_vec((0..length).map(|at| (at % 5) as f64).collect(), &[length])?;
        let want = bias.to_vec::<f64>()?;
        for (dtype, eps) in [(DType::F32, 0.0), (DType::F32, 1e-5), (DType::F64, 1e-5)] {
            let row = Row::axis(1).bias(&bias).eps(eps);
            let call = |context: &Context, x: &TensorRef| {
                context.normalize(Normalization::LayerNorm, x, row)
            };
            on_every_path(&vec![value; length], dtype, call, |got| {
                assert!(got == want, "{value}")
            })?;
        }
    }
    Ok(())
}

#[test]
fn norms_work_at_any_scale_and_offset() -> Result<()> {
    for (dtype, power) in
        [(DType::F32, 126), (DType::F32, -140), (DType::F64, 1022), (DType::F64, -1060)]
    {
        let unit = libm::ldexp(1.0, power);
        let layer = normalize(Normalization::LayerNorm, 0.0);
        on_every_path(&[unit, 3.0 * unit], dtype, layer, equals(&[-1.0, 1.0]))?;
        on_every_path(
            &[unit, -unit],
            dtype,
            normalize(Normalization::RmsNorm, 0.0),
            equals(&[1.0, -1.0]),
        )?;
    }
    let layer = normalize(Normalization::LayerNorm, 0.0);
    on_every_path(&[16_777_214.0, 16_777_215.0], DType::F32, layer, equals(&[-1.0, 1.0]))?;
    for scale in [2f64.powi(70), 2f64.powi(-90)] {
        let cubic = |context: &Context, x: &TensorRef| context.vector_norm(x, 3.0, 1);
        on_every_path(
            &[3.0, 4.0, 5.0].map(|x| x * scale),
            DType::F32,
            cubic,
            equals(&[6.0 * scale]),
        )?;
    }
    Ok(())
}

#[test]
fn products_may_leave_the_range_on_the_way() -> Result<()> {
    let huge = 2f64.powi(1000);
    let (a, b) = ([huge, huge, 2f64.powi(974)], [huge, -huge, 0.0]);
    assert_eq!(View::new(&a, &[3])?.vecdot(&*View::new(&b, &[3])?, 0)?.item::<f64>()?, 0.0);
    for weight in [2f64.powi(1023), libm::ldexp(1.0, -1070)] {
        for value in [huge, 1.0 / huge] {
            let mean = View::new(&[value, 3.0 * value], &[2])?
                .average(&*View::new(&[weight; 2], &[2])?, 0)?;
            assert_eq!(mean.item::<f64>()?, 2.0 * value);
        }
    }
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn an_output_may_overlap_the_input_or_the_weight() -> Result<()> {
    let context = Context::global()?;
    let mut memory = [1i64; 5001];
    let start = memory.as_mut_ptr().cast::<u8>();
    // SAFETY: both lie within the array, which only this call touches.
    unsafe {
        let x = View::from_raw_parts(start, DType::I64, &[5000], &[8])?;
        let mut out = ViewMut::from_raw_parts(start, DType::I64, &[5001], &[8])?;
        context.scan_into(Scan::CumSum, &x, Along::axis(0).include_initial(true), &mut out)?;
    }
    assert!(memory.into_iter().eq(0..5001));

    let mut memory = [2.0f32, 3.0, 0.0, 0.0];
    let start = memory.as_mut_ptr().cast::<u8>();
    // SAFETY: as above.
    unsafe {
        let weight = View::from_raw_parts(start, DType::F32, &[2], &[4])?;
        let mut out = ViewMut::from_raw_parts(start, DType::F32, &[2, 2], &[8, 4])?;
        let (x, row) = (View::new(&[-4.0f32; 4], &[2, 2])?, Row::axis(1).weight(&weight).eps(0.0));
        context.normalize_into(Normalization::RmsNorm, &x, row, &mut out)?;
    }
    assert_eq!(memory, [-2.0, -3.0, -2.0, -3.0]);
    Ok(())
}
