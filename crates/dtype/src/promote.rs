//! The one promotion table: NumPy 2's, extended to the narrow floats.

use crate::DType;

static TABLE: [[DType; 17]; 17] = {
    let mut table = [[DType::Bool; 17]; 17];
    let mut cell = 0;
    while cell < 17 * 17 {
        table[cell / 17][cell % 17] = common(DType::ALL[cell / 17], DType::ALL[cell % 17]);
        cell += 1;
    }
    table
};

const fn common(a: DType, b: DType) -> DType {
    use DType::*;
    let in_order = (a.kind() as u8) < b.kind() as u8
        || (a.kind() as u8 == b.kind() as u8 && a.size() <= b.size());
    let (low, high) = if in_order { (a, b) } else { (b, a) };
    let needs_f64 = matches!(low, U32 | U64 | I32 | I64 | F64);
    match (low, high) {
        _ if a as u8 == b as u8 => a,
        (Bool, _) | (_, F64 | Complex128) => high,
        (_, Complex64) if needs_f64 => Complex128,
        (U8 | I8, F16 | BF16) => high,
        _ if high.is_float() && needs_f64 => F64,
        _ if high.is_float() => F32,
        (U8, I8) => I16,
        (U16, I8 | I16) => I32,
        (U32, I8 | I16 | I32) => I64,
        (U64, I8 | I16 | I32 | I64) => F64,
        _ => high,
    }
}

impl DType {
    /// The dtype in which tensors of `self` and `other` meet.
    ///
    /// ```
    /// # use axiswise_dtype::DType;
    /// assert_eq!(DType::U8.promote(DType::I8), DType::I16);
    /// assert_eq!(DType::F16.promote(DType::BF16), DType::F32);
    /// assert_eq!(DType::I8.promote(DType::BF16), DType::BF16);
    /// assert_eq!(DType::I32.promote(DType::F32), DType::F64);
    /// ```
    #[inline]
    pub fn promote(self, other: DType) -> DType {
        TABLE[self as usize][other as usize]
    }

    /// Whether a value of this dtype may be stored as `target` without being asked for by name:
    /// within a [`Kind`](crate::Kind), or into a later one.
    #[inline]
    pub fn casts_same_kind(self, target: DType) -> bool {
        self.kind() <= target.kind()
    }
}
