//! The kernels that each pair of dtypes passes through.
//!
//! The tables are built at compile time, so only the kernels that they name are compiled.

use crate::formats::{OddF32, Saturated, Source, Target};
use crate::kernels::{ByteToBool, COPIES, ComplexToBool, Convert, Kernel, ToComplex, kernel};
use axiswise_dtype::{DType, DType::*, bf16, f16};
use axiswise_simd as simd;

#[derive(Clone, Copy)]
pub struct Route {
    pub from: DType,
    pub to: DType,
    /// The kernels that write to tiles, before the last.
    pub stages: [Option<Kernel>; 2],
    pub last: Kernel,
}

pub static PLAIN: [[Option<Route>; 17]; 17] = table(false);
pub static SATURATING: [[Option<Route>; 17]; 17] = table(true);

const fn table(saturate: bool) -> [[Option<Route>; 17]; 17] {
    let mut table = [[None; 17]; 17];
    let mut cell = 0;
    while cell < 17 * 17 {
        let (from, to) = (DType::ALL[cell / 17], DType::ALL[cell % 17]);
        if !from.is_complex() || to.is_complex() || matches!(to, Bool) {
            table[cell / 17][cell % 17] = Some(route(from, to, saturate && to.is_inexact()));
        }
        cell += 1;
    }
    table
}

const fn route(from: DType, to: DType, saturate: bool) -> Route {
    let Some(last) = direct(from, to, saturate) else {
        let (first, last) = match to {
            Complex64 => (route(from, F32, saturate), kernel::<ToComplex<f32>>()),
            Complex128 => (route(from, F64, saturate), kernel::<ToComplex<f64>>()),
            _ if matches!(from, Bool) && to.is_integer() => {
                (route(Bool, Bool, false), route(U8, to, false).last)
            }
            _ => {
                let mut first = route(from, F32, false);
                // An integer that `f32` rounds is beyond the range of the other narrow floats.
                if to.is_narrow_float()
                    && (matches!(from, F64) || (from.size() >= 4 && matches!(to, BF16)))
                {
                    first.last = any_to::<OddF32>(from);
                }
                (first, route(F32, to, saturate).last)
            }
        };
        let stages = match first.stages {
            [None, _] => [Some(first.last), None],
            [earlier, None] => [earlier, Some(first.last)],
            _ => unreachable!(),
        };
        return Route { from, to, stages, last };
    };
    Route { from, to, stages: [None; 2], last }
}

/// The one kernel for a pair that has its own.
const fn direct(from: DType, to: DType, saturate: bool) -> Option<Kernel> {
    if saturate {
        return direct_saturating(from, to);
    }
    let both_integers = from.is_integer() && to.is_integer();
    Some(match (from, to) {
        (Bool | U8 | I8, Bool) | (Bool, U8 | I8) => kernel::<ByteToBool>(),
        _ if from as u8 == to as u8 || (both_integers && from.size() == to.size()) => {
            COPIES[from.size().trailing_zeros() as usize]
        }
        (Complex64, Bool) => kernel::<ComplexToBool<f32>>(),
        (Complex128, Bool) => kernel::<ComplexToBool<f64>>(),
        (Complex64, Complex128) => kernel::<Convert<f32, f64, 8>>(),
        (Complex128, Complex64) => kernel::<Convert<f64, f32, 8>>(),
        (_, Complex64 | Complex128) => return None,
        // Only widening depends on a sign, and only on the source's.
        (_, Bool) if from.is_integer() => between(unsigned(from), Bool),
        _ if both_integers && from.size() > to.size() => between(unsigned(from), unsigned(to)),
        _ if both_integers => between(from, unsigned(to)),
        (F32, _) | (_, F32) | (U32 | I32 | U64 | I64, F64) => between(from, to),
        (F64, _) if !to.is_narrow_float() => between(from, to),
        _ => return None,
    })
}

const fn direct_saturating(from: DType, to: DType) -> Option<Kernel> {
    Some(match (from, to) {
        (F32, F8E4M3) => convert::<f32, Saturated<simd::F8E4M3>>(),
        (F32, F8E5M2) => convert::<f32, Saturated<simd::F8E5M2>>(),
        (F32, F16) => convert::<f32, Saturated<f16>>(),
        (F32, BF16) => convert::<f32, Saturated<bf16>>(),
        (F32, F32) => convert::<f32, Saturated<f32>>(),
        (F32, F64) => convert::<f32, Saturated<f64>>(),
        (F64, F64) => convert::<f64, Saturated<f64>>(),
        (Complex64, Complex64) => kernel::<Convert<f32, Saturated<f32>, 8>>(),
        (Complex64, Complex128) => kernel::<Convert<f32, Saturated<f64>, 8>>(),
        (Complex128, Complex64) => kernel::<Convert<f64, Saturated<f32>, 8>>(),
        (Complex128, Complex128) => kernel::<Convert<f64, Saturated<f64>, 8>>(),
        (U32 | I32 | U64 | I64, F64) => between(from, to),
        _ => return None,
    })
}

const fn unsigned(dtype: DType) -> DType {
    [U8, U16, U32, U64][dtype.size().trailing_zeros() as usize]
}

const fn convert<From: Source, To: Target>() -> Kernel {
    kernel::<Convert<From, To, 16>>()
}

/// Expands to `$body` with `$type` naming the Rust type of a real dtype.
macro_rules! with_real_type {
    ($dtype:expr, $type:ident => $body:expr) => {
        with_real_type!($dtype, $type, $body, Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, I8 i8,
            I16 i16, I32 i32, I64 i64, F8E4M3 simd::F8E4M3, F8E5M2 simd::F8E5M2, F16 f16,
            BF16 bf16, F32 f32, F64 f64)
    };
    ($dtype:expr, $type:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $dtype {
            $($variant => { type $type = $rust; $body })*
            Complex64 | Complex128 => unreachable!(),
        }
    };
}

/// Casts to and from `f32` are the common ones, since narrower floats compute as that.
const fn between(from: DType, to: DType) -> Kernel {
    match (from, to) {
        (F32, _) => with_real_type!(to, To => kernel::<Convert<f32, To, 16, true>>()),
        (_, F32) => with_real_type!(from, From => kernel::<Convert<From, f32, 16, true>>()),
        _ => with_real_type!(to, To => any_to::<To>(from)),
    }
}

const fn any_to<To: Target>(from: DType) -> Kernel {
    with_real_type!(from, From => convert::<From, To>())
}
