//! zyx's C back end. A tape is compiled and frozen before timing, then replayed.

use protocol::{Calls, Case, Operand, Result, Sampled, absent, succeeded};
use zyx::{DType, Scalar, Tape, Tensor, bf16, f8e4m3, f8e5m2, f16};

/// Evaluates `$body` with `$T` as zyx's type for the dtype called `$name`.
macro_rules! with_scalar {
    ($name:expr, $T:ident => $body:expr) => {
        with_scalar!($name, $T => $body; bool u8 u64 i8 i32 i64 f8e4m3 f8e5m2 f16 bf16 f32 f64)
    };
    ($name:expr, $T:ident => $body:expr; $($t:ident)*) => {
        $(if $name == stringify!($t) {
            type $T = $t;
            $body
        } else)* { return absent() }
    };
}

fn dims(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&extent| extent as i64).collect()
}

fn buffer(operand: &Operand) -> Result<Tensor> {
    with_scalar!(operand.dtype, T => {
        // SAFETY: the buffer is aligned, and the scoreboard filled it with values of this dtype.
        let values = unsafe { operand.bytes().align_to::<T>().1 };
        Ok(Tensor::from_vec(values.to_vec(), dims(&operand.base_shape))?)
    })
}

fn view(x: &Tensor, operand: &Operand) -> Result<Tensor> {
    let (shape, rank) = (dims(&operand.shape), operand.shape.len() as i32);
    Ok(match operand.layout.as_str() {
        "transposed" => x.permute((0..rank).rev())?,
        "every-second" => {
            x.reshape([&shape[..], &[2]].concat())?.narrow(rank, 0i64, 1i64)?.reshape(shape)?
        }
        "reversed" => x.flip([rank - 1])?,
        "broadcast" => x.expand(shape)?,
        _ => x.clone(),
    })
}

/// Its scans take quadratic time, and it has no selection.
fn compute(case: &Case, xs: &[Tensor], result: DType) -> Result<Tensor> {
    let exact = matches!(case.dtype.as_str(), "bool" | "u8" | "i32" | "i64");
    // Casts fuse, so narrow floats compute in f32 at no cost.
    let working = match case.op.as_str() {
        "astype" | "copy" | "where" => xs[xs.len() - 1].dtype(),
        "sum" | "masked_sum" | "prod" | "mean" | "var" | "std" | "norm" if exact => result,
        _ if exact || case.dtype == "f64" => xs[0].dtype(),
        _ => DType::F32,
    };
    let widen = |x: &Tensor| if x.dtype() == working { x.clone() } else { x.cast(working) };
    let (x, y) = (&widen(&xs[0]), &widen(&xs[xs.len() - 1]));
    let c = |value: f64| {
        if working == DType::F64 { value.into() } else { Tensor::from(value as f32).cast(working) }
    };
    let axes = || case.axes.iter().map(|&axis| axis as i32);
    let sum = |x: &Tensor| x.sum_keepdim(axes());
    let max = |x: &Tensor| x.max_keepdim(axes());
    let centred = |x: &Tensor| x.mean_keepdim(axes()).map(|mean| x - mean);
    let mean_square = |x: &Tensor| x.square().mean_keepdim(axes());
    let eps = case.params.get("eps").copied().unwrap_or(0.0);
    let normalised = |x: &Tensor| mean_square(x).map(|square| x * (square + c(eps)).rsqrt());
    Ok(match case.op.as_str() {
        "sum" => sum(x)?,
        "mean" => x.mean_keepdim(axes())?,
        "prod" => x.prod_keepdim(axes())?,
        "max" => max(x)?,
        "min" => x.min_keepdim(axes())?,
        "argmax" if case.is_whole() => x.argmax(),
        "argmax" => x.argmax_axis(case.axes[0] as i32)?,
        "var" => mean_square(&centred(x)?)?,
        "std" => mean_square(&centred(x)?)?.sqrt(),
        "norm" => sum(&x.square())?.sqrt(),
        "any" => max(&x.nonzero().cast(DType::I32))?,
        "all" => x.nonzero().cast(DType::I32).min_keepdim(axes())?,

        "add" => x + y,
        "multiply" => x * y,
        "divide" => x / y,
        "remainder" if !exact => x - (x / y).floor() * y,
        "maximum" => x.maximum(y)?,
        "less" => x.cmplt(y)?.cast(DType::U8), // Stored as it is, it comes out garbled.
        "where" => xs[0].where_(&xs[1], y)?,
        "clip" => x.clamp(c(case.params["low"]), c(case.params["high"]))?,
        "abs" => x.abs(),
        "exp" => x.exp(),
        "log" => x.ln(),
        "tanh" => x.tanh(),
        "astype" => x.clone(),
        "outer" => x.unsqueeze(1)? * y,
        "copy" => x.contiguous()?,

        "logsumexp" => max(x).and_then(|top| Ok(sum(&(x - &top).exp())?.ln() + top))?,
        "softmax" | "softmax_steps" => x.softmax(axes())?,
        "layer_norm" => normalised(&centred(x)?)? * widen(&xs[1]) + y,
        "rms_norm" => normalised(x)? * y,
        "masked_sum" => sum(&(x * y))?,

        "squared_distance" => sum(&(x - y).square())?,
        "axpby" => x * c(1.5) + y * c(-0.75) + c(0.25),
        "max_abs_diff" => max(&(x - y).abs())?,
        "gelu" => {
            let inner = (x + x * x * x * c(0.044715)) * c(0.7978845608028654);
            x * c(0.5) * (inner.tanh() + c(1.0))
        }
        "zscore" => normalised(&centred(x)?)?,
        "cosine" => {
            let y = &y.expand(dims(&case.shape))?;
            sum(&(x * y))? / (sum(&x.square())? * sum(&y.square())?).sqrt()
        }
        "quantise" => (x * (c(127.0) / max(&x.abs())?)).round(),
        _ => return absent(),
    })
}

fn read(case: &Case, result: &Tensor, positions: &[usize]) -> Result<Sampled> {
    with_scalar!(case.result_dtype, T => {
        let all = result.to_vec::<T>()?;
        let values = positions.iter().map(|&at| [all[at].cast(), 0.0]).collect();
        Ok(Sampled { dtype: case.result_dtype.clone(), len: all.len(), values })
    })
}

fn prepare<'a>(case: &'a Case, calls: &mut Calls<'a>) -> Result {
    let dtype = with_scalar!(case.result_dtype, T => T::dtype());
    let buffers = case.operands.iter().map(buffer).collect::<Result<Vec<_>>>()?;
    let tape = Tape::new(&buffers)?;
    let views = buffers.iter().zip(&case.operands).map(|(x, operand)| view(x, operand));
    let result = compute(case, &views.collect::<Result<Vec<_>>>()?, dtype)?;
    let result = if result.dtype() == dtype { result } else { result.cast(dtype) };
    let frozen = tape.freeze([&result])?;
    let run = move || frozen.replay(&buffers);
    calls.add("", run, |results, positions| read(case, &succeeded(results)?[0], positions));
    Ok(())
}

fn main() -> Result {
    peers::serve("zyx", prepare)
}
