//! The table of exported symbols.

use crate::{LAST_ERROR, reduce::reduce};
use axiswise::{DType, Reduction};
use std::{
    ffi::c_void,
    io::{self, Write},
};

/// Exports `<operation>_<dtype>` for each pairing in each row.
macro_rules! symbols {
    ($([$($op:ident $reduction:ident),*] $dtypes:tt;)*) => {
        $($(symbols!(@export $op $reduction $dtypes);)*)*

        /// The names of the exported reductions, grouped by operation.
        pub const SYMBOLS: &[&[&str]] = &[$($(symbols!(@names $op $dtypes),)*)*];
    };
    (@names $op:ident [$($suffix:ident $dtype:ident),*]) => {
        &[$(symbols!(@name $op $suffix)),*]
    };
    (@name $op:ident $suffix:ident) => { concat!(stringify!($op), "_", stringify!($suffix)) };
    (@export $op:ident $reduction:ident [$($suffix:ident $dtype:ident),*]) => {$(
        const _: () = {
            #[unsafe(export_name = symbols!(@name $op $suffix))]
            unsafe extern "C" fn symbol(x: *const c_void, out: *mut c_void, metadata: *const usize) {
                const SYMBOL: Symbol = Symbol {
                    name: symbols!(@name $op $suffix),
                    op: Reduction::$reduction,
                    dtype: DType::$dtype,
                };
                // SAFETY: the header passes `reduce`'s conditions on to the caller.
                unsafe { call(x, out, metadata, &SYMBOL) }
            }
        };
    )*};
}

symbols! {
    [sum Sum, prod Prod, max Max, min Min, mean Mean, var Var, std Std, norm Norm,
        argmax ArgMax, argmin ArgMin, any Any, all All]
    [f8e4m3 F8E4M3, f8e5m2 F8E5M2, bf16 BF16, f16 F16, f32 F32, f64 F64];

    [sum Sum, prod Prod, max Max, min Min, argmax ArgMax, argmin ArgMin, any Any, all All]
    [i8 I8, i16 I16, i32 I32, i64 I64, u8 U8, u16 U16, u32 U32, u64 U64];

    [argmax ArgMax, argmin ArgMin, any Any, all All] [bool Bool];

    // As hodu's header misspells them.
    [any Any, all All] [f8e5m4 F8E5M2];
}

struct Symbol {
    name: &'static str,
    op: Reduction,
    dtype: DType,
}

#[inline(never)]
unsafe fn call(x: *const c_void, out: *mut c_void, metadata: *const usize, symbol: &Symbol) {
    // SAFETY: the caller's promises.
    let run = || unsafe { reduce(symbol.op, symbol.dtype, x.cast(), out.cast(), metadata) };
    if let Err((_, message)) = axiswise_ffi::guard(&LAST_ERROR, symbol.name, run) {
        // One write keeps the line whole. If it fails, the message is still there to be asked for.
        let _ = io::stderr().write_all(format!("axiswise: {message}\n").as_bytes());
    }
}
