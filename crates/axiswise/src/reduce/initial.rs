//! One more element for each result of a reduction.
#![allow(unsafe_code)]

use super::Reduction;
use crate::{DType, Error, Isa, Result, Scalar, plan::Stage};
use axiswise_map::Constant;
use axiswise_reduce::{Direction, Reducer, Request, Rows, Statistic, Tile};

/// An initial value, and a reducer that reads it into the states of the reduction's own.
#[derive(Clone, Copy)]
pub(crate) struct Initial(Reducer, Constant);

impl Initial {
    /// For a request that has been through [`with_initial`].
    pub fn new(request: Request, value: Scalar) -> Initial {
        let reducer = Request { dtype: seed_dtype(request), ..request }.reducer();
        Initial(reducer, Constant::new(value, reducer.input))
    }

    /// Adds the value to the states of `count` results.
    ///
    /// # Safety
    /// The CPU has `isa`, the states are valid, and `spare` has 16 bytes for each result.
    pub unsafe fn add_to(&self, isa: Isa, states: *mut u8, count: usize, spare: *mut u8) {
        let (Initial(reducer, value), values) = (self, Rows { data: spare, ..Rows::NONE });
        let tile = Tile { fresh: false, ..Tile::new([1, count], values, Direction::Down, states) };
        // SAFETY: the caller's promise.
        unsafe {
            let fill = Stage::new(reducer.input, false, reducer.input);
            fill.gather(isa, value.as_ptr(), [0, 0], 1, count, spare, 0);
            reducer.update(isa, &tile);
        }
    }
}

/// Checks that the result can hold `initial`, and picks kernels whose states can.
pub(crate) fn with_initial(
    op: Reduction,
    mut request: Request,
    initial: Scalar,
) -> Result<Request> {
    if !op.takes_initial() {
        return Err(Error::argument(
            "`initial`",
            initial,
            format!("none with {op}, which takes none"),
        ));
    }
    if op.is_extreme() {
        let common = request.dtype.promote(request.result).real();
        if request.result.is_inexact() || !common.is_inexact() {
            request.dtype = common;
        }
    } else if !request.dtype.is_inexact() && request.result.is_inexact() {
        request.dtype = DType::F64;
    } else if request.dtype == DType::Bool {
        request.dtype = DType::I64;
    }
    let dtype = seed_dtype(request);
    let fits = match (initial, dtype.integer_range()) {
        (Scalar::Complex(_), _) => dtype.is_complex(),
        _ if !dtype.is_integer() => true,
        (Scalar::Bool(_), _) => true,
        (Scalar::Int(int), range) => range.is_some_and(|(low, high)| (low..=high).contains(&int)),
        (Scalar::Float(float), range) => {
            float.fract() == 0.0
                && range.is_some_and(|(low, high)| (low..=high).contains(&(float as i128)))
        }
    };
    match fits {
        true => Ok(request),
        false => Err(Error::ScalarOutOfRange { op: op.name(), value: initial.to_string(), dtype }),
    }
}

/// The widest dtype whose reducer has the states of the request's.
fn seed_dtype(request: Request) -> DType {
    match request.statistic {
        Statistic::Max | Statistic::Min => request.dtype,
        _ if !request.dtype.is_inexact() => Reduction::Sum.result_dtype(request.dtype),
        _ if request.result.real() == DType::F64 => request.dtype.promote(DType::F64),
        _ => request.dtype.promote(DType::F32),
    }
}
