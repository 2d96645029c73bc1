//! A reduction whose elements arrive in chunks.
#![allow(unsafe_code)]

use super::call::{Frame, Wanted};
use super::initial::{Initial, with_initial};
use super::over::Axes;
use super::place::Place;
use super::table::{finish_table, merge_tables, word};
use super::{Over, Reduction, Target};
use crate::tensor::{Dims, Layout};
use crate::{Binary, Context, DType, Error, Order, Result, Tensor, TensorRef};
use axiswise_reduce::{Request, Skip};

/// Reduces data that is larger than memory, or lies on several machines, to the bounds of one
/// call. The chunks are cut along the reduced axes, and agree on the others.
///
/// ```
/// use axiswise::{Accumulator, DType, Reduction, View};
/// let mut first = Accumulator::new(Reduction::Var, DType::F32, 0)?;
/// let mut second = Accumulator::new(Reduction::Var, DType::F32, 0)?;
/// let chunks = [View::new(&[1e6f32, 1e6 + 1.0], &[2])?, View::new(&[1e6f32 + 2.0], &[1])?];
/// first.update(&chunks[0])?;
/// second.update(&chunks[1])?;
/// first.merge(&second)?;
/// assert_eq!(first.finish()?.item::<f32>()?, 2.0 / 3.0);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Debug)]
pub struct Accumulator<'a> {
    context: &'a Context,
    op: Reduction,
    dtype: DType,
    request: Request,
    over: Over<'static>,
    table: Option<Tensor>,
}

impl Accumulator<'static> {
    /// An accumulator on the global context, for chunks of `dtype`.
    pub fn new<'o>(op: Reduction, dtype: DType, over: impl Into<Over<'o>>) -> Result<Self> {
        Context::global()?.accumulator(op, dtype, over)
    }
}

impl Context {
    /// An [`Accumulator`] for chunks of `dtype`. It takes every reduction but those of indices, and
    /// a mask only with each chunk. An initial value joins in at the finish; accumulators that merge
    /// must all have the same.
    pub fn accumulator<'o>(
        &self,
        op: Reduction,
        dtype: DType,
        over: impl Into<Over<'o>>,
    ) -> Result<Accumulator<'_>> {
        let Over { axes, keepdims, correction, dtype: asked, mask, initial } = over.into();
        if op.is_indexed() {
            return Err(Error::argument(
                "an accumulator's reduction",
                op,
                "one that gives no index",
            ));
        } else if mask.is_some() {
            return Err(Error::argument("an accumulator's option", "mask", "`update_where`"));
        }
        let over = Over { axes, keepdims, correction, initial, ..Over::all() };
        let mut request = op.request(dtype, asked, isize::MAX as usize)?;
        if let Some(initial) = initial {
            request = with_initial(op, request, initial)?;
        }
        Ok(Accumulator { context: self, op, dtype, request, over, table: None })
    }
}

impl Accumulator<'_> {
    /// The extent of a [state](Self::state)'s last axis.
    pub fn state_words(&self) -> usize {
        self.request.reducer().words().0 + 1
    }

    /// Everything seen so far as a plain `u64` tensor: a chunk's shape with 1 along the reduced
    /// axes, and one more axis. It is for [`merge_state`](Self::merge_state) of the same release,
    /// in any process, and is no format for storage.
    pub fn state(&self) -> Option<&TensorRef> {
        self.table.as_deref()
    }

    /// Takes in a chunk.
    pub fn update(&mut self, chunk: &TensorRef) -> Result<()> {
        self.take_in(chunk, self.over)
    }

    /// Takes in the elements of a chunk that `mask` selects, as [`Over::mask`] does.
    pub fn update_where(&mut self, chunk: &TensorRef, mask: &TensorRef) -> Result<()> {
        self.take_in(chunk, self.over.mask(mask))
    }

    fn take_in(&mut self, chunk: &TensorRef, over: Over<'_>) -> Result<()> {
        if chunk.dtype != self.dtype {
            return Err(Error::ElementType { asked: self.dtype, got: chunk.dtype });
        }
        let (context, request) = (self.context, self.request);
        let over = Over { keepdims: true, initial: None, ..over };
        let frame = Frame::new(self.op.name(), chunk, &over)?;
        let (mut shape, words) = (frame.result_shape(), self.state_words());
        shape.push(words);
        let mut table = context.zeros(DType::U64, &shape, Order::RowMajor)?;
        let (states, lengths) = (word(&table, 0), word(&table, words - 1));
        let mut wanted =
            vec![Wanted { request, reducer: request.reducer(), target: Target::States(&states) }];
        let counted = match request.skip {
            Skip::Nothing => over.mask.is_some(),
            _ => wanted[0].reducer.divides(),
        };
        if counted {
            let request = request.counting(DType::U64);
            wanted.push(Wanted {
                request,
                reducer: request.reducer(),
                target: Target::Results(&lengths),
            });
        }
        // SAFETY: the table is new, and each result has a row of it.
        unsafe { frame.write_all(context, &wanted)? };
        if !counted {
            let mut lengths = table.view_mut().slice(-1, words - 1.., 1)?;
            context.binary_in_place(Binary::Add, &mut lengths, frame.length as u64)?;
        }
        self.absorb(table)
    }

    /// Takes in everything that another accumulator of the same reduction has seen.
    pub fn merge(&mut self, other: &Accumulator<'_>) -> Result<()> {
        let kind = |one: &Accumulator<'_>| (one.op, one.request.dtype, one.request.result);
        let axes = |one: &Accumulator<'_>, rank| one.over.axes.resolve(one.op.name(), rank);
        let rank = other.state().map(|state| state.rank() - 1);
        if kind(self) != kind(other)
            || rank.is_some_and(|rank| axes(self, rank) != axes(other, rank))
        {
            let expected = format!(
                "one for {} of {}, with the same axes and result dtype",
                self.op, self.request.dtype
            );
            return Err(Error::argument(
                "the other accumulator",
                format!("{} of {}", other.op, other.request.dtype),
                expected,
            ));
        }
        other.state().map_or(Ok(()), |state| self.merge_state(state))
    }

    /// Takes in the [state](Self::state) of an accumulator of the same reduction.
    pub fn merge_state(&mut self, state: &TensorRef) -> Result<()> {
        let words = self.state_words();
        let axes = self.over.axes.resolve(self.op.name(), state.rank().saturating_sub(1))?;
        let reduced = |(axis, &extent): (usize, &usize)| axes >> axis & 1 == 0 || extent == 1;
        if state.dtype != DType::U64
            || state.shape().last() != Some(&words)
            || !state.shape().iter().enumerate().all(reduced)
        {
            let expected =
                format!("a u64 tensor with 1 along the reduced axes and {words} along the last");
            return Err(Error::argument(
                "a state",
                format!("{}{:?}", state.dtype, state.shape()),
                expected,
            ));
        }
        self.absorb(self.context.copy(state, Order::RowMajor)?)
    }

    fn absorb(&mut self, other: Tensor) -> Result<()> {
        let Some(table) = &mut self.table else {
            self.table = Some(other);
            return Ok(());
        };
        if table.shape() != other.shape() {
            let kept = |state: &Tensor| state.shape()[..state.rank() - 1].to_vec();
            let remedy = "chunks must agree along the axes that are kept";
            return Err(Error::ShapeMismatch {
                op: self.op.name(),
                left: kept(table),
                right: kept(&other),
                remedy,
            });
        }
        // SAFETY: the table is dense, aligned and ours.
        let rows = unsafe { std::slice::from_raw_parts_mut(table.data.cast(), table.len()) };
        merge_tables(self.context, &self.request.reducer(), rows, other.as_slice()?)
    }

    /// The results so far. More chunks may follow.
    pub fn finish(&self) -> Result<Tensor> {
        let (op, context, reducer) = (self.op.name(), self.context, self.request.reducer());
        let empty = |shape: &[usize]| Error::EmptyReduction {
            op,
            shape: shape.to_vec(),
            remedy: "give it a chunk with elements first",
        };
        let table = self.table.as_ref().ok_or_else(|| empty(&[]))?;
        let (rank, words, elements) =
            (table.rank() - 1, self.state_words(), table.as_slice::<u64>()?);
        if self.op.is_extreme()
            && self.over.initial.is_none()
            && elements.chunks(words).any(|row| row[words - 1] == 0)
        {
            return Err(empty(&table.shape()[..rank]));
        }
        let dropped =
            if self.over.keepdims { Axes::Some { front: 0, back: 0 } } else { self.over.axes }
                .resolve(op, rank)?;
        let shape: Dims<usize> = (0..rank)
            .filter(|axis| dropped >> axis & 1 == 0)
            .map(|axis| table.shape()[axis])
            .collect();
        let (dtype, correction) = (self.request.result, self.over.correction);
        let initial = self.over.initial.map(|value| Initial::new(self.request, value));
        // SAFETY: the output is dense, and is filled with a result for each row or dropped.
        unsafe {
            let out =
                context.uninit(dtype, Layout::ordered(&shape, dtype.size(), Order::RowMajor)?)?;
            finish_table(
                context,
                &reducer,
                elements,
                initial,
                correction,
                Place::dense(out.data, dtype),
            )?;
            Ok(out)
        }
    }
}
