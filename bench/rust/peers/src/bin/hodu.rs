//! hodu_cpu_kernels, through its C symbols.

use hodu_abi::Kernel;
use hodu_cpu_kernels as _;
use protocol::{Case, Result, absent};
use std::ffi::c_void;

macro_rules! symbols {
    ($case:ident, [$($op:literal)*] $dtypes:tt) => { $(symbols!($case, $op $dtypes);)* };
    ($case:ident, $op:literal [$($dtype:literal)*]) => {$(
        if $case.op == $op && $case.dtype == $dtype {
            unsafe extern "C" {
                #[link_name = concat!($op, "_", $dtype)]
                fn kernel(input: *const c_void, output: *mut c_void, metadata: *const usize);
            }
            return Ok(kernel);
        }
    )*};
}

fn kernel(case: &Case) -> Result<Kernel> {
    symbols!(case, ["sum" "prod" "max" "min" "argmax" "any" "all"] ["u8" "i32" "i64"]);
    symbols!(case, ["any" "all"] ["bool"]);
    symbols!(
        case,
        ["sum" "prod" "max" "min" "argmax" "any" "all" "mean" "var" "std" "norm"]
        ["f8e4m3" "f8e5m2" "bf16" "f16" "f32" "f64"]
    );
    absent()
}

fn main() -> Result {
    peers::serve("hodu_cpu_kernels", |case, calls| hodu_abi::prepare(kernel(case)?, case, calls))
}
