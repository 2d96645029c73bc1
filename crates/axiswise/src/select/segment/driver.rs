//! Runs a fold over segments.

use super::few_rows::suits;
use crate::plan::Stage;
use crate::select::lanes::{Group, Lanes};
use crate::select::output::AxisOrder;
use crate::tensor::Dims;
use crate::{Context, DType, Error, Result, Scalar, Tensor, TensorRef};
use axiswise_select::{Fold, Keying};
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    pub op: &'static str,
    pub fold: &'static Fold,
    pub dtype: DType,
    pub segments: usize,
    /// For a mean, each segment's count.
    pub divisors: Option<&'a [i64]>,
    /// For an extreme, the order and the key to start from.
    pub keys: Option<(Keying, i64)>,
}

impl Recipe<'_> {
    pub fn new(op: &'static str, fold: &'static Fold, dtype: DType, segments: usize) -> Self {
        Recipe { op, fold, dtype, segments, divisors: None, keys: None }
    }
}

impl Context {
    /// `ids` holds one integer for each row of `x`.
    pub(super) fn fold_segments(
        &self,
        x: &TensorRef,
        ids: &TensorRef,
        recipe: Recipe<'_>,
    ) -> Result<Tensor> {
        let (mut shape, order) = (Dims::from_slice(x.shape()), AxisOrder::of(x));
        shape[0] = recipe.segments;
        // SAFETY: every group writes its columns of every segment.
        let output = unsafe { self.result(recipe.dtype, &shape, order.fastest_first())? };
        if output.is_empty() {
            return stray_id(ids, recipe).map_or(Ok(output), Err);
        }
        if self.fold_into(x, ids, &recipe, &output)? {
            // SAFETY: as above.
            let shrunk = unsafe { self.uninit(output.dtype, output.layout.clone())? };
            self.fold_into(x, ids, &Recipe { fold: Fold::shrunk(), ..recipe }, &shrunk)?;
            let (sums, rescued) = (output.data.cast::<f64>(), shrunk.data.cast::<f64>());
            for i in 0..output.len() * output.dtype.size() / 8 {
                // SAFETY: both tensors are dense in the same order, and hold parts of `f64`.
                unsafe {
                    if !(*sums.add(i)).is_finite() {
                        *sums.add(i) = *rescued.add(i);
                    }
                }
            }
        }
        Ok(output)
    }

    /// Tells whether a sum of `f64` may have overflowed on the way.
    fn fold_into(
        &self,
        x: &TensorRef,
        ids: &TensorRef,
        recipe: &Recipe<'_>,
        output: &TensorRef,
    ) -> Result<bool> {
        if x.dtype.is_complex() {
            return self.fold_into(&parts(x), ids, recipe, &parts(output));
        }
        let working = recipe.keys.map_or(recipe.fold.input, |(keying, _)| keying.dtype());
        let lanes = &mut Lanes::ordered(self.isa(), (x, &AxisOrder::of(x)), 0, working, output);
        if lanes.are_ragged(x) {
            return self.fold_into(&*self.copy(x, None)?, ids, recipe, output);
        }
        let few = recipe.fold.few.as_ref().filter(|few| suits(few, x, lanes, recipe.segments));
        if let Some(few) = few {
            lanes.read_as(x, few.dtypes[0]);
        }
        let driver = Driver { context: self, lanes, ids, recipe, output };
        few.map_or_else(|| driver.tables(), |few| driver.few_rows(few))
    }
}

/// A complex tensor as a real one, with a last axis for the two parts.
fn parts(z: &TensorRef) -> TensorRef {
    let (mut layout, dtype) = (z.layout.clone(), z.dtype.real());
    layout.shape.push(2);
    layout.strides.push(dtype.size() as isize);
    TensorRef { layout, dtype, ..*z }
}

/// The error for the first id that is out of range.
#[cold]
fn stray_id(ids: &TensorRef, Recipe { op, segments, .. }: Recipe<'_>) -> Option<Error> {
    let whole = |id| if let Scalar::Int(id) = id { id } else { Scalar::to_f64(id) as i128 };
    let mut ids = ids.scalars().map(whole).enumerate();
    let (position, id) = ids.find(|(_, id)| !(0..segments as i128).contains(id))?;
    Some(Error::IdOutOfRange { op, id, position, segments })
}

pub(super) struct Driver<'a> {
    pub context: &'a Context,
    pub lanes: &'a Lanes,
    ids: &'a TensorRef,
    pub recipe: &'a Recipe<'a>,
    pub output: &'a TensorRef,
}

impl Driver<'_> {
    /// The ids of a range of rows, at any alignment.
    #[inline(always)]
    pub unsafe fn id_range(&self, rows: Range<usize>, tile: *mut u8) -> *const i64 {
        let ids = self.ids;
        let (stage, step) = (Stage::new(ids.dtype, ids.swapped, DType::I64), ids.byte_strides()[0]);
        let first = ids.as_ptr().wrapping_offset(rows.start as isize * step);
        if stage.is_direct(step) {
            return first.cast();
        }
        // SAFETY: the caller's tile holds the range.
        unsafe { stage.gather(self.lanes.isa, first, [0, step], 1, rows.len(), tile, 0) };
        tile.cast()
    }

    #[cold]
    pub fn stray(&self) -> Error {
        let changed = || Error::argument("the ids", "changing", "ids that hold still");
        stray_id(self.ids, *self.recipe).unwrap_or_else(changed)
    }

    /// Writes a group's results from rows of `dtype`.
    #[inline]
    pub unsafe fn write(&self, group: Group, dtype: DType, (results, gap): (*mut u8, isize)) {
        let Driver { lanes, output, recipe, .. } = *self;
        let strides =
            [output.byte_strides()[0], lanes.output_step() * output.dtype.size() as isize];
        let (stage, target) = (Stage::new(dtype, false, output.dtype), group.target(output));
        // SAFETY: the caller has a row for each segment, and the output has their places.
        unsafe {
            stage.scatter(lanes.isa, results, gap, recipe.segments, group.lanes, target, strides)
        }
    }
}
