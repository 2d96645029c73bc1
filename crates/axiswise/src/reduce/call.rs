//! Checks an eager reduction, and turns it into a job.
#![allow(unsafe_code)]

use super::initial::{Initial, with_initial};
use super::source::Views;
use super::{Job, Over, Reduction, Sink, Target};
use crate::plan::memory_order;
use crate::tensor::{Dims, Layout};
use crate::{Context, DType, Error, Result, Tensor, TensorRef, View};
use axiswise_reduce::{Reducer, Request, Skip, Statistic};
use smallvec::SmallVec;

/// A tensor, with the axes and the mask that it is reduced under.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub x: &'a TensorRef,
    /// With bit `n` for axis `n`.
    pub axes: u64,
    /// The elements in each result, absent ones too.
    pub length: usize,
    pub over: &'a Over<'a>,
}

/// One result of a pass over a frame.
pub(super) struct Wanted<'a> {
    pub request: Request,
    pub reducer: Reducer,
    pub target: Target<'a>,
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn new(op: &'static str, x: &'a TensorRef, over: &'a Over<'a>) -> Result<Self> {
        let axes = over.axes.resolve(op, x.rank())?;
        let mut length = 1;
        for (axis, &extent) in x.shape().iter().enumerate() {
            length *= if axes >> axis & 1 == 1 { extent } else { 1 };
        }
        if let Some(mask) = over.mask {
            check_mask(op, x, mask)?;
        }
        Ok(Frame { x, axes, length, over })
    }

    #[inline]
    fn is_reduced(&self, axis: usize) -> bool {
        self.axes >> axis & 1 == 1
    }

    /// Each axis of the result, as its axis in `x` and its extent.
    #[inline]
    fn result_axes(&self) -> impl Iterator<Item = (usize, usize)> {
        let axes = self.x.shape().iter().enumerate();
        axes.filter_map(|(axis, &extent)| match self.is_reduced(axis) {
            true => self.over.keepdims.then_some((axis, 1)),
            false => Some((axis, extent)),
        })
    }

    #[inline]
    pub fn result_shape(&self) -> Dims<usize> {
        let mut shape = Dims::new();
        self.result_axes().for_each(|(_, extent)| shape.push(extent));
        shape
    }

    /// A dense layout in the memory order of `x`.
    #[inline]
    pub fn result_layout(&self, dtype: DType) -> Result<Layout> {
        let shape = self.result_shape();
        if shape.len() < 2 {
            return Layout::dense(&shape, dtype.size(), 0..shape.len());
        }
        let stride = |(axis, extent)| if extent == 1 { 0 } else { self.x.byte_strides()[axis] };
        let strides: Dims<isize> = self.result_axes().map(stride).collect();
        Layout::dense(&shape, dtype.size(), memory_order(shape.len(), 1, |_, axis| strides[axis]))
    }

    #[inline]
    pub fn check_output(&self, op: &'static str, out: &TensorRef) -> Result<()> {
        if self.result_axes().map(|(_, extent)| extent).eq(out.shape().iter().copied()) {
            return Ok(());
        }
        Err(Error::OutputShape {
            op,
            got: out.shape().to_vec(),
            expected: self.result_shape().into_vec(),
        })
    }

    /// Checks everything about `op` that does not depend on the elements.
    #[inline]
    pub(super) fn request(&self, op: Reduction, dtype: Option<DType>) -> Result<Request> {
        let mut request = op.request(self.x.dtype, dtype, self.length)?;
        if let Some(initial) = self.over.initial {
            request = with_initial(op, request, initial)?;
        } else if self.length == 0
            && op.is_extreme()
            && self.result_axes().all(|(_, extent)| extent > 0)
        {
            return Err(self.empty(op));
        }
        Ok(request)
    }

    #[cold]
    pub(super) fn empty(&self, op: Reduction) -> Error {
        let remedy = match op.is_indexed() {
            true => "make sure that each result has an element that is not left out",
            false => "give `initial`",
        };
        Error::EmptyReduction { op: op.name(), shape: self.x.shape().to_vec(), remedy }
    }

    /// Whether a result may turn out to have no element, and `op` then has no value.
    #[inline]
    pub(super) fn may_be_empty(&self, op: Reduction, request: &Request) -> bool {
        match request.statistic {
            _ if op.is_indexed() => self.over.mask.is_some() || request.skip != Skip::Nothing,
            Statistic::Max | Statistic::Min => {
                self.over.mask.is_some()
                    && self.over.initial.is_none()
                    && request.skip == Skip::Nothing
            }
            _ => false,
        }
    }

    /// Several results, in one pass.
    ///
    /// # Safety
    /// Each target is valid for its reducer.
    #[inline(never)]
    pub(super) unsafe fn write_all(&self, context: &Context, wanted: &[Wanted<'_>]) -> Result<()> {
        let (mut views, mut sinks) = (Views::default(), SmallVec::<[Sink<'_>; 2]>::new());
        let Over { mask, correction, initial, .. } = *self.over;
        let mut add = |reducer: Reducer, target, initial| {
            let slot = views.slot(self.x, reducer.input);
            let mask = mask.map(|mask| views.slot(mask, DType::Bool));
            sinks.push(Sink { mask, correction, initial, ..Sink::new(reducer, slot, target) });
        };
        let mut counting = None;
        for &Wanted { request, reducer, target } in wanted {
            let partial = mask.is_some() || request.skip != Skip::Nothing || counting.is_some();
            let finished = matches!(target, Target::Results(_));
            if finished
                && reducer.divides()
                && partial
                && counting.replace(request.skip) != Some(request.skip)
            {
                add(request.counting(DType::F64).reducer(), Target::Lengths, None);
            }
            add(reducer, target, initial.map(|initial| Initial::new(request, initial)));
        }
        let screened = wanted.iter().find(|wanted| wanted.request.skip == Skip::NonFinite);
        let screen = screened.map(|wanted| {
            let counter = wanted.request.counting(DType::I64).reducer();
            (counter, views.slot(self.x, counter.input))
        });
        let statistics = || wanted.iter().map(|wanted| wanted.request.statistic);
        let job = Job {
            shape: self.x.shape(),
            axes: self.axes,
            source: &views,
            sinks: &sinks,
            screen,
            indexed: statistics().any(|one| matches!(one, Statistic::ArgMax | Statistic::ArgMin)),
            settled_by: match (&sinks[..], statistics().next()) {
                // With a `bool` result, a maximum is `any`, and a minimum or a product is `all`.
                ([only], Some(statistic)) if only.reducer.output == DType::Bool => {
                    Some(matches!(statistic, Statistic::Any | Statistic::Max))
                }
                _ => None,
            },
        };
        // SAFETY: the caller's promise, and the mask broadcasts to `x`.
        unsafe { if sinks.is_empty() { Ok(()) } else { context.run_reduction(&job) } }
    }

    /// A new tensor for results of `dtype`.
    ///
    /// # Safety
    /// The caller fills it or drops it.
    #[inline]
    pub unsafe fn allocate(&self, context: &Context, dtype: DType) -> Result<Tensor> {
        // SAFETY: the layout is dense.
        unsafe { context.uninit(dtype, self.result_layout(dtype)?) }
    }

    /// One element of `x` along each kept axis that only repeats it, if that saves much work.
    #[inline]
    pub(super) fn distinct(&self) -> Option<View<'a>> {
        let is_plain = self.over.mask.is_none() && self.length >= 2;
        crate::plan::distinct_lanes(self.x, |axis| is_plain && !self.is_reduced(axis))
    }
}

fn check_mask(op: &'static str, x: &TensorRef, mask: &TensorRef) -> Result<()> {
    if mask.dtype != DType::Bool {
        let (supported, remedy) =
            (vec![DType::Bool], "make a mask with a comparison, or with `astype`");
        return Err(Error::UnsupportedDType { op: "a mask", dtype: mask.dtype, supported, remedy });
    }
    if !crate::elementwise::broadcasts_to(mask.shape(), x.shape()) {
        let (left, right) = (x.shape().to_vec(), mask.shape().to_vec());
        return Err(Error::ShapeMismatch {
            op,
            left,
            right,
            remedy: "give a mask that broadcasts to the input",
        });
    }
    Ok(())
}
