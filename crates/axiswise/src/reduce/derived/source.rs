//! The source that passes each tile through a few elementwise kernels.

use crate::reduce::source::Views;
use crate::reduce::{Demand, Source, Window};
use crate::{DType, Isa, Op, Scalar, TensorRef};
use axiswise_map::Constant;
use axiswise_reduce::Rows;
use axiswise_simd::Dispatch;
use axiswise_span::{Input, Span};

/// The time to store a byte and read it again.
const PICOS_PER_BYTE: usize = 12;

/// One kernel. It reads the result of the one before, or else the first input, and beside that
/// its constant, or else the last input.
#[derive(Clone, Copy)]
pub(super) struct Link {
    kernel: Dispatch<Span>,
    constant: Option<Constant>,
    /// The bytes of a result.
    size: usize,
    /// How many of the kernel's elements make up one of the tile's.
    parts: usize,
    picos: usize,
}

impl Link {
    /// `op` on elements of `dtype`, which it reads as they are.
    pub fn of(op: Op, dtype: DType) -> Link {
        let step = op.step(dtype).expect("callers pass a dtype that the operation has");
        let (size, picos) = (step.output.size(), step.picos.into());
        Link { kernel: step.kernel, constant: None, size, parts: 1, picos }
    }

    /// The same with an `f64` as the second operand.
    pub fn with(self, constant: f64) -> Link {
        Link { constant: Some(Constant::new(Scalar::Float(constant), DType::F64)), ..self }
    }

    /// The real numbers of two inputs of `dtype` in turn.
    pub fn zip(dtype: DType) -> Link {
        let kernel = axiswise_rows::zip(dtype.real() == DType::F64);
        let parts = if dtype.is_complex() { 2 } else { 1 };
        Link { kernel, constant: None, size: 2 * dtype.size(), parts, picos: 0 }
    }
}

pub(super) struct Derived<'a> {
    views: Views<'a>,
    /// The slot and the element size of the first input and of the last.
    inputs: [(usize, usize); 2],
    mask: Option<usize>,
    links: &'a [Link],
}

impl<'a> Derived<'a> {
    pub fn new(
        inputs: &[(&'a TensorRef, DType)],
        mask: Option<&'a TensorRef>,
        links: &'a [Link],
    ) -> Self {
        let mut views = Views::default();
        let inputs = [inputs[0], inputs[inputs.len() - 1]]
            .map(|(tensor, dtype)| (views.slot(tensor, dtype), dtype.size()));
        let mask = mask.map(|mask| views.slot(mask, DType::Bool));
        Derived { views, inputs, mask, links }
    }

    pub fn result_slot(&self) -> usize {
        self.views.slots()
    }

    pub fn mask_slot(&self) -> Option<usize> {
        self.mask
    }
}

impl Source for Derived<'_> {
    fn operands(&self) -> &[&TensorRef] {
        self.views.operands()
    }

    fn slots(&self) -> usize {
        self.views.slots() + 1
    }

    fn demand(&self, column_strides: &[isize]) -> Demand {
        let mut demand = Demand { staged: true, ..self.views.demand(column_strides) };
        for link in self.links {
            demand.scratch += link.size;
            demand.picos += link.picos + link.size * PICOS_PER_BYTE;
        }
        demand
    }

    fn takes_lists(&self) -> bool {
        true
    }

    unsafe fn fetch(&self, isa: Isa, window: &Window<'_>, slots: &mut [Rows]) {
        let Window { rows, columns, scratch: mut target, .. } = *window;
        let area = (rows * columns).next_multiple_of(64);
        let scratch = target.wrapping_add(self.links.iter().map(|link| area * link.size).sum());
        // SAFETY: the caller's promise; the views take the scratch after that of the links.
        unsafe { self.views.fetch(isa, &Window { scratch, ..*window }, slots) };
        let gapless =
            |&(slot, size): &(usize, usize)| slots[slot].stride == (columns * size) as isize;
        let joined = self.inputs.iter().all(gapless);
        let [mut first, last] =
            self.inputs.map(|(slot, _)| Input::rows(slots[slot].data, slots[slot].stride));
        for link in self.links {
            let second = link.constant.as_ref().map_or(last, |it| Input::scalar(it.as_ptr()));
            let target_stride = (columns * link.size) as isize;
            let (rows, columns) = if joined { (1, rows * columns) } else { (rows, columns) };
            let span = Span::row(columns * link.parts, target, [first, second, Input::UNUSED]);
            // SAFETY: the inputs are in the kernel's dtypes, and the link has its own scratch.
            unsafe { link.kernel.call(isa, &Span { rows, target_stride, ..span }) };
            first = Input::rows(target, target_stride);
            target = target.wrapping_add(area * link.size);
        }
        let row_bytes = first.row_stride as usize;
        slots[self.result_slot()] = Rows::new(first.data, first.row_stride, rows, row_bytes);
    }
}
