//! strided-kernel's vectorised kernels for its own dtypes. A plan is compiled before timing.

use crate::loops::{Strided, allocate, is_column_major};
use num_traits::Num;
use peers::element::{Element, buffer};
use peers::loops::{Loops, broadcast_strides};
use protocol::{Calls, Case, Result};
use strided_kernel::*;

trait Stored: Element + KernelStorageElement {}
impl<T: Element + KernelStorageElement> Stored for T {}

type Dest<'a> = ErasedRawStridedUninitMut<'a>;
type Source<'a> = ErasedRawStridedPtr<'a>;
type Kernel<'a> = Box<dyn Fn(&mut Dest, &[Source]) -> strided_kernel::Result<()> + 'a>;

/// The layout of a kernel's result.
struct Layout {
    shape: Vec<usize>,
    strides: Vec<isize>,
    column_major: bool,
}

impl Layout {
    fn of(case: &Case) -> Self {
        let shape = if case.result_shape.is_empty() { vec![1] } else { case.result_shape.clone() };
        let column_major = case.op != "outer" && is_column_major(&case.operands[0].strides);
        let strides =
            if column_major { col_major_strides(&shape) } else { row_major_strides(&shape) };
        Self { shape, strides: strides.to_vec(), column_major }
    }
}

pub fn prepare<'a, T>(l: Strided, case: &'a Case, calls: &mut Calls<'a>)
where
    T: Element + KernelStorageElement + Num,
{
    // A plan that does not compile has no kernel for the dtype, and the closure stands alone.
    let Ok(Some(kernel)) = kernel::<T>(l, case) else { return };
    let count = (case.lane() as i64).to::<T>();
    match case.op.as_str() {
        "argmax" => add::<T, i64>(case, calls, kernel, |_| {}),
        "less" => add::<T, bool>(case, calls, kernel, |_| {}),
        _ if case.result_dtype != T::NAME => {}
        "mean" => add::<T, T>(case, calls, kernel, move |sums| {
            sums.iter_mut().for_each(|sum| *sum = *sum / count);
        }),
        "norm" => add::<T, T>(case, calls, kernel, |sums| {
            sums.iter_mut()
                .for_each(|sum| *sum = num_traits::Float::sqrt(sum.to::<T::Real>()).to());
        }),
        _ => add::<T, T>(case, calls, kernel, |_| {}),
    }
}

fn kernel<'a, T: Stored>(l: Strided, case: &'a Case) -> Result<Option<Kernel<'a>>> {
    let (dtype, shape, x, out) =
        (T::DTYPE, &case.shape, &case.operands[0].strides, Layout::of(case));
    let reduce = |op| -> Result<Kernel> {
        let plan = if case.is_whole() {
            ErasedReducePlan::compile(dtype, op, shape, x)?
        } else {
            ErasedReducePlan::compile_axes(
                dtype,
                op,
                shape,
                x,
                &out.shape,
                &out.strides,
                &case.axes,
            )?
        };
        Ok(Box::new(move |out, x| plan.execute_uninit(out, &x[0], l.exec())))
    };
    let scan = |op| -> Result<Kernel> {
        let (axis, options) = (case.axes[0], ScanOptions::new());
        let plan = ErasedScanPlan::compile(dtype, op, shape, x, &out.strides, axis, options)?;
        Ok(Box::new(move |out, x| plan.execute_uninit(out, &x[0], l.exec())))
    };
    let normalise = |spec| -> Result<Kernel> {
        let plan = ErasedNormPlan::compile(dtype, spec, shape, x, &out.strides, case.axes[0])?;
        Ok(Box::new(move |out, x| plan.execute_uninit(out, &x[0], x.get(1), x.get(2), l.exec())))
    };
    let zip = |op| -> Kernel {
        Box::new(move |out, x| erased_zip_into_uninit(dtype, op, out, &x[0], &x[1], l.exec()))
    };
    Ok(Some(match case.op.as_str() {
        "sum" | "mean" => reduce(ReduceOp::Sum)?,
        "prod" => reduce(ReduceOp::Product)?,
        "norm" => reduce(ReduceOp::SumSquares)?,
        "max" => reduce(ReduceOp::Max)?,
        "min" => reduce(ReduceOp::Min)?,
        "argmax" if !case.is_whole() || is_flat(case) => {
            let (shape, x) = geometry(case, 0);
            let (index, op) = (KernelDType::I64, ArgReduceOp::Max);
            let (kept, strides) = (&out.shape, &out.strides);
            let plan = ErasedArgReducePlan::compile(
                dtype,
                index,
                op,
                &shape,
                &x,
                kept,
                strides,
                case.axes[0],
            )?;
            Box::new(move |out, x| plan.execute_uninit(out, &x[0], l.exec()))
        }
        "cumsum" => scan(ScanOp::Sum)?,
        "cumprod" => scan(ScanOp::Product)?,
        "layer_norm" => {
            normalise(NormSpec::layer_norm(case.params["eps"]).with_weight(1).with_bias(1))?
        }
        "rms_norm" => normalise(NormSpec::rms_norm(case.params["eps"]).with_weight(1))?,
        "add" => zip(ErasedZipOp::Add),
        "multiply" | "outer" => zip(ErasedZipOp::Multiply),
        "divide" => zip(ErasedZipOp::Divide),
        "maximum" => zip(ErasedZipOp::Maximum),
        "less" => Box::new(move |out, x| {
            erased_compare_into_uninit(dtype, CompareOp::Lt, out, &x[0], &x[1], l.exec())
        }),
        _ => return Ok(None),
    }))
}

/// Whether an index over all axes is one along a flat view.
fn is_flat(case: &Case) -> bool {
    case.op == "argmax" && case.is_whole() && case.operands[0].layout == "row-major"
}

fn geometry(case: &Case, index: usize) -> (Vec<usize>, Vec<isize>) {
    if is_flat(case) {
        (vec![case.lane()], vec![1])
    } else if case.family == "elementwise" {
        (case.shape.clone(), broadcast_strides(case, index))
    } else {
        (case.operands[index].shape.clone(), case.operands[index].strides.clone())
    }
}

fn add<'a, T: Stored, O: Stored>(
    case: &'a Case,
    calls: &mut Calls<'a>,
    kernel: Kernel<'a>,
    finish: impl Fn(&mut [O]) + 'a,
) {
    let Layout { shape, column_major, .. } = Layout::of(case);
    let sources = case.operands.iter().enumerate().map(|(index, operand)| {
        // The views borrow their shapes: a few words are leaked for each case.
        let (shape, strides) = geometry(case, index);
        let (data, offset) = (buffer::<T>(operand), operand.offset as isize);
        let view = ErasedRawStridedRef::from_slice(data, shape.leak(), strides.leak(), offset);
        Source::from_ref(&view.expect("a valid view"))
    });
    let sources: Vec<_> = sources.collect();
    let run = move || -> Result<_> {
        let mut result = allocate(&shape, column_major, &mut |data, strides| {
            Ok(kernel(&mut Dest::from_uninit_slice::<O>(data, &shape, strides, 0)?, &sources)?)
        })?;
        finish(result.data_mut());
        Ok(result)
    };
    calls.add("plan", run, |result, at| Strided::sample(protocol::succeeded(result)?, at));
}
