//! Enters axiswise's calls for a case.

use crate::scratch;
use axiswise::{Context, DType, Scalar, Tensor, View};
use protocol::{Calls, Case, Result, Sampled, succeeded};

/// Scratch memory that grows with the input shows from this many elements.
const LARGE: usize = 1 << 19;

pub struct Entry<'a, 'c> {
    pub ctx: &'a Context,
    pub case: &'a Case,
    pub calls: &'c mut Calls<'a>,
}

impl<'a> Entry<'a, '_> {
    /// The case's operand number `index`. The view is leaked, so that both calls can borrow it.
    pub fn view(&self, index: usize) -> Result<&'a View<'a>> {
        let x = &self.case.operands[index];
        let dtype: DType = x.dtype.parse()?;
        let strides: Vec<_> = x.strides.iter().map(|step| step * dtype.size() as isize).collect();
        let view = View::from_bytes(x.bytes(), dtype, &x.shape, &strides, x.offset * dtype.size())?;
        Ok(Box::leak(Box::new(view)))
    }

    pub fn axes(&self) -> &'a [isize] {
        self.case.axes.iter().map(|&axis| axis as isize).collect::<Vec<_>>().leak()
    }

    /// A parameter, as the kind of number that the operands hold.
    pub fn scalar(&self, name: &str) -> Scalar {
        let value = self.case.params[name];
        if self.case.dtype.starts_with(['i', 'u']) { (value as i64).into() } else { value.into() }
    }

    /// Enters a call that has only an allocating form.
    pub fn allocating(
        &mut self,
        run: impl Fn(&Context) -> axiswise::Result<Tensor> + 'a,
    ) -> Result {
        if self.case.shape.iter().product::<usize>() >= LARGE {
            self.calls.scratch = Some(scratch::beside_result(&run)?);
        }
        let ctx = self.ctx;
        self.calls.add("", move || run(ctx), |result, at| sample(succeeded(result)?, at));
        Ok(())
    }

    /// Enters a call, and its form that writes into a given output.
    pub fn both(
        &mut self,
        run: impl Fn(&Context) -> axiswise::Result<Tensor> + 'a,
        into: impl Fn(&Context, &mut Tensor) -> axiswise::Result<()> + 'a,
    ) -> Result {
        let ctx = self.ctx;
        let mut out = run(ctx)?;
        // So that a call that writes nothing cannot pass.
        ctx.copy_into(self.case.op != "all", &mut out)?;
        self.allocating(run)?;
        self.calls.add_into(out, move |out| Ok(into(ctx, out)?), sample);
        Ok(())
    }
}

fn sample(result: &Tensor, positions: &[usize]) -> Result<Sampled> {
    let value = |mut position: usize| -> Result<[f64; 2]> {
        let mut element = result.view();
        for (axis, &extent) in result.shape().iter().enumerate().rev() {
            let index = position % extent;
            element = element.slice(axis as isize, index..=index, 1)?;
            position /= extent;
        }
        Ok(match element.scalars().next().ok_or("no element")? {
            Scalar::Complex(z) => [z.re, z.im],
            real => [real.to_f64(), 0.0],
        })
    };
    let values = positions.iter().map(|&at| value(at)).collect::<Result<_>>()?;
    Ok(Sampled { dtype: result.dtype().name().into(), len: result.len(), values })
}
