//! Chains on 16-bit floats that are one loop, which converts as it loads and stores.

use crate::access::{Format, Plain, Spaced};
use crate::each::{Arithmetic, Formula};
use crate::feed::{Feed, Kind, Parts};
use crate::strip::{Inputs, Vectors};
use crate::{Action, Kernels, Link, Place, Target};
use axiswise_dtype::{bf16, f16};
use axiswise_simd::{F32Lanes, Simd};
use std::marker::PhantomData;

/// `F` on operands of `H`. Its splats are constants, which are `f32`.
pub struct Halved<F, H>(PhantomData<(F, H)>);

impl<F: Inputs<f32>, H: Format<f32>> Inputs<f32> for Halved<F, H> {
    const COUNT: usize = F::COUNT;
    const CONSTANTS: u8 = F::CONSTANTS;
    type Source = Spaced<H, 1>;
    type Splats = Plain;
}

impl<F: Arithmetic<f32>, H: Format<f32> + F32Lanes> Formula<f32> for Halved<F, H> {
    type Packed<S: Simd> = <H as F32Lanes>::Packed<S>;
    const SIZE: usize = size_of::<H>();
    const ACTION: Action = F::ACTION;

    #[inline(always)]
    fn apply<S: Simd>(_: S, inputs: Vectors<S, f32>) -> Self::Packed<S> {
        H::pack(F::value(inputs))
    }
}

impl<F: Feed<f32>, H: Format<f32>> Feed<f32> for Halved<F, H> {
    const KIND: Kind = F::KIND;
    const FOLDS: usize = F::FOLDS;

    #[inline(always)]
    fn terms<S: Simd>(inputs: Vectors<S, f32>) -> Parts<S, f32> {
        F::terms(inputs)
    }
}

/// One link that does the work of a whole chain, if its kernels have a loop for it.
#[derive(Clone, Copy)]
pub(crate) struct Shortcut {
    pub kernels: &'static Kernels,
    pub link: [Link; 1],
}

impl Shortcut {
    /// For `links` that load one 16-bit float, and make one value that they fold or store as that.
    /// Each of their locals is written once.
    pub fn of(links: &[Link]) -> Option<Shortcut> {
        static KERNELS: [Kernels; 2] = [Kernels::halved::<f16>(), Kernels::halved::<bf16>()];
        let load = links.first()?.action;
        let (kernels, store) = match load {
            Action::LoadF16 => (&KERNELS[0], Action::StoreF16),
            Action::LoadBF16 => (&KERNELS[1], Action::StoreBF16),
            _ => return None,
        };
        let (loads, rest) = links.split_at(links.iter().position(|link| link.action != load)?);
        let mut link = rest[0];
        match (link.target, &rest[1..]) {
            (Target::Folds(_), []) => {}
            (Target::Local(value), [last])
                if last.action == store && last.inputs() == [Place::Local(value)] =>
            {
                link.target = last.target
            }
            _ => return None,
        }
        for input in link.inputs_mut().iter_mut().filter(|x| !matches!(x, Place::Constant(_))) {
            let Place::Local(value) = *input else { return None };
            let source = loads.iter().find(|load| load.target == Target::Local(value))?;
            *input = Some(source.inputs()[0]).filter(|x| matches!(x, Place::Operand(_)))?;
        }
        let are_private = loads.iter().all(|load| matches!(load.target, Target::Local(_)));
        are_private.then_some(Shortcut { kernels, link: [link] })
    }
}
