//! The values of the operation enums.
//!
//! A value is a hash of the operation's name. It therefore stays the same as operations are added,
//! and one enum's value is refused in place of another's.

use axiswise::{Op, Reduction, Result, Scan};
use axiswise_ffi::invalid;
use std::sync::LazyLock;

/// FNV-1a, cut to a positive `int`.
fn code(name: &str) -> u32 {
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    name.bytes().fold(0x811c_9dc5, mix) >> 1
}

/// One of the header's enums.
pub struct Codes<T> {
    type_name: &'static str,
    names: Vec<(&'static str, u32)>,
    sorted: Vec<(u32, T)>,
}

impl<T: Copy> Codes<T> {
    fn new(
        type_name: &'static str,
        ops: impl Iterator<Item = T>,
        name: fn(T) -> &'static str,
    ) -> Self {
        let mut sorted: Vec<_> = ops.map(|op| (code(name(op)), op)).collect();
        let names = sorted.iter().map(|&(code, op)| (name(op), code)).collect();
        sorted.sort_unstable_by_key(|&(code, _)| code);
        Codes { type_name, names, sorted }
    }

    #[inline]
    pub fn decode(&self, code: u32) -> Result<T> {
        match self.sorted.binary_search_by_key(&code, |&(code, _)| code) {
            Ok(found) => Ok(self.sorted[found].1),
            Err(_) => Err(invalid("op", code, format_args!("a value of {}", self.type_name))),
        }
    }
}

pub static REDUCTIONS: LazyLock<Codes<Reduction>> = LazyLock::new(|| {
    Codes::new("axiswise_reduction", Reduction::ALL.iter().copied(), Reduction::name)
});
pub static SCANS: LazyLock<Codes<Scan>> =
    LazyLock::new(|| Codes::new("axiswise_scan_op", Scan::ALL.iter().copied(), Scan::name));
pub static ELEMENTWISE: LazyLock<Codes<Op>> =
    LazyLock::new(|| Codes::new("axiswise_elementwise_op", Op::all(), Op::name));

/// Each C enum's name, with its operations' names and values.
pub fn operation_codes() -> [(&'static str, &'static [(&'static str, u32)]); 3] {
    [
        (REDUCTIONS.type_name, &REDUCTIONS.names),
        (SCANS.type_name, &SCANS.names),
        (ELEMENTWISE.type_name, &ELEMENTWISE.names),
    ]
}
