//! The commonest operands, for which the type rules come down to a table lookup.

use crate::{Argument, Binary, Constant, Op, Step};
use axiswise_dtype::DType;

impl Op {
    /// What [`prepare`](Op::prepare) gives for tensors of one dtype, and scalars that it holds.
    /// `None` means that the full rules must decide.
    #[inline(always)]
    pub fn prepare_plain(
        self,
        arguments: impl ExactSizeIterator<Item = Argument> + Clone,
        constants: &mut [Constant; 3],
    ) -> Option<&'static Step> {
        if arguments.len() != self.arity() {
            return None;
        }
        let (mut common, mut has_scalars) = (None::<DType>, false);
        for (place, argument) in arguments.clone().enumerate() {
            let is_condition = place == 0 && self == Op::Select;
            match argument {
                Argument::Tensor(_) if is_condition => {}
                Argument::Tensor(dtype) if *common.get_or_insert(dtype) == dtype => {}
                Argument::Scalar(_) if !is_condition => has_scalars = true,
                _ => return None,
            }
        }
        let (common, step) = (common?, self.step(common?)?);
        if has_scalars {
            if matches!(self, Op::Binary(Binary::Pow | Binary::Nextafter)) {
                return None;
            }
            for ((argument, constant), &dtype) in arguments.zip(constants).zip(&step.inputs) {
                let Argument::Scalar(value) = argument else { continue };
                *constant = Constant::plain(value, common)?;
                if dtype != common {
                    *constant = Constant::plain(value, dtype)?;
                }
            }
        }
        Some(step)
    }
}
