//! candle-core's tensors on the CPU.

use candle_core::{D, DType, Device, Storage, Tensor};
use peers::element::{F8E4M3, bf16, f16, sample};
use peers::with_dtype;
use protocol::{Calls, Case, Operand, Result, Sampled, absent, succeeded};

type Outcome = candle_core::Result<Tensor>;

fn dtype(name: &str) -> Result<DType> {
    Ok(match name {
        "bool" | "u8" => DType::U8,
        "i32" => DType::I32,
        "i64" | "u64" => DType::I64,
        "f8e4m3" => DType::F8E4M3,
        "f16" => DType::F16,
        "bf16" => DType::BF16,
        "f32" => DType::F32,
        "f64" => DType::F64,
        _ => return absent(),
    })
}

/// The operand, but for a reversal: candle has no negative strides.
fn view(operand: &Operand) -> Result<Tensor> {
    let (shape, base) = (&operand.shape[..], &operand.base_shape);
    let x = Tensor::from_raw_buffer(operand.bytes(), dtype(&operand.dtype)?, base, &Device::Cpu)?;
    Ok(match operand.layout.as_str() {
        "transposed" => x.permute((0..shape.len()).rev().collect::<Vec<_>>())?,
        "every-second" => x.reshape([shape, &[2]].concat())?.get_on_dim(shape.len(), 0)?,
        "broadcast" => x.broadcast_as(shape)?,
        _ => x,
    })
}

/// A reduction that candle has for one axis at a time.
fn each_axis(x: &Tensor, case: &Case, reduce: fn(&Tensor, usize) -> Outcome) -> Outcome {
    if case.is_whole() {
        return reduce(&x.flatten_all()?, 0);
    }
    case.axes.iter().rev().try_fold(x.clone(), |x, &axis| reduce(&x, axis))
}

fn compute(case: &Case, xs: &[Tensor], result: DType) -> Option<Outcome> {
    let (x, y, axes) = (&xs[0], &xs[xs.len() - 1], &case.axes[..]);
    let max = |x: &Tensor| each_axis(x, case, Tensor::max_keepdim);
    let min = |x: &Tensor| each_axis(x, case, Tensor::min_keepdim);
    let wide = || x.to_dtype(result);
    let centred = |x: &Tensor| x.broadcast_sub(&x.mean_keepdim(axes)?);
    let mean_square = |x: &Tensor| x.sqr()?.mean_keepdim(axes);
    let normalised = |x: &Tensor| {
        x.broadcast_div(
            &(mean_square(x)? + case.params.get("eps").copied().unwrap_or(0.0))?.sqrt()?,
        )
    };
    let compute: &dyn Fn() -> Outcome = match case.op.as_str() {
        "sum" => &|| wide()?.sum(axes),
        "mean" => &|| wide()?.mean(axes),
        "max" => &|| max(x),
        "min" => &|| min(x),
        "argmax" => &|| each_axis(x, case, Tensor::argmax_keepdim),
        "var" => &|| mean_square(&centred(&wide()?)?),
        "std" => &|| mean_square(&centred(&wide()?)?)?.sqrt(),
        "norm" => &|| wide()?.sqr()?.sum(axes)?.sqrt(),
        "any" if case.dtype == "bool" => &|| max(x),
        "all" if case.dtype == "bool" => &|| min(x),
        "any" => &|| max(&x.ne(0u8)?),
        "all" => &|| min(&x.ne(0u8)?),

        "add" => &|| x.broadcast_add(y),
        "multiply" => &|| x.broadcast_mul(y),
        "divide" => &|| x.broadcast_div(y),
        "maximum" => &|| x.broadcast_maximum(y),
        "less" => &|| x.broadcast_lt(y),
        "where" => &|| x.where_cond(&xs[1], &y.broadcast_as(x.shape())?),
        "clip" => &|| x.clamp(case.params["low"], case.params["high"]),
        "abs" => &|| x.abs(),
        "exp" => &|| x.exp(),
        "log" => &|| x.log(),
        "tanh" => &|| x.tanh(),
        "astype" => &wide,
        "outer" => &|| x.unsqueeze(1)?.broadcast_mul(y),
        "copy" => &|| x.contiguous(),

        "logsumexp" => &|| x.log_sum_exp(axes),
        "softmax" | "softmax_steps" => &|| {
            let e = x.broadcast_sub(&max(x)?)?.exp()?;
            e.broadcast_div(&e.sum_keepdim(axes)?)
        },
        "layer_norm" => &|| normalised(&centred(x)?)?.broadcast_mul(&xs[1])?.broadcast_add(y),
        "rms_norm" => &|| normalised(x)?.broadcast_mul(y),
        "masked_sum" => &|| wide()?.broadcast_mul(&y.to_dtype(result)?)?.sum(axes),
        "segment_sum" => &|| {
            let sums = Tensor::zeros(&case.result_shape[..], result, &Device::Cpu)?;
            sums.index_add(y, &wide()?.contiguous()?, 0)
        },

        "squared_distance" => &|| x.broadcast_sub(y)?.sqr()?.sum_all(),
        "axpby" => &|| x.affine(1.5, 0.25)?.broadcast_add(&(y * -0.75)?),
        "max_abs_diff" => &|| x.broadcast_sub(y)?.abs()?.max_all(),
        "gelu" => &|| {
            let cubic = ((x * x)? * x)? * 0.044715;
            x * ((x + cubic?)? * 0.7978845608028654)?.tanh()?.affine(0.5, 0.5)?
        },
        "zscore" => &|| normalised(&centred(x)?),
        "cosine" => &|| {
            let y = y.broadcast_as(x.shape())?;
            let dot = |a: &Tensor, b: &Tensor| (a * b)?.sum(D::Minus1);
            dot(x, &y)? / (dot(x, x)? * dot(&y, &y)?)?.sqrt()?
        },
        _ => return None,
    };
    Some(compute().and_then(|x| x.to_dtype(result)))
}

fn read(case: &Case, result: &Tensor, positions: &[usize]) -> Result<Sampled> {
    let (storage, layout) = result.storage_and_layout();
    let Storage::Cpu(storage) = &*storage else { return absent() };
    let strides: Vec<_> = layout.stride().iter().map(|&stride| stride as isize).collect();
    let sampled = with_dtype!(
        result.dtype().as_str(),
        T in [u8, i32, i64, F8E4M3, f16, bf16, f32, f64] => {
            let data = &storage.as_slice::<T>()?[layout.start_offset()..];
            sample(data, layout.dims(), &strides, positions)
        },
        return absent()
    );
    // `compute` has cast to candle's nearest dtype: it has no bool and no u64.
    Ok(Sampled { dtype: case.result_dtype.clone(), ..sampled })
}

fn prepare<'a>(case: &'a Case, calls: &mut Calls<'a>) -> Result {
    let xs = case.operands.iter().map(view).collect::<Result<Vec<_>>>()?;
    let result = dtype(&case.result_dtype)?;
    let run = move || {
        if case.operands[0].layout != "reversed" {
            return compute(case, &xs, result);
        }
        let flipped = xs.iter().zip(&case.operands).map(|(x, operand)| {
            if operand.layout == "reversed" { x.flip(&[x.rank() - 1]) } else { Ok(x.clone()) }
        });
        match flipped.collect::<candle_core::Result<Vec<_>>>() {
            Ok(flipped) => compute(case, &flipped, result),
            Err(error) => Some(Err(error)),
        }
    };
    calls.add("", run, |outcome, positions| match outcome {
        Some(outcome) => read(case, succeeded(outcome)?, positions),
        None => absent(),
    });
    Ok(())
}

fn main() -> Result {
    peers::serve("candle-core", prepare)
}
