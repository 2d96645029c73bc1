//! A scalar operand in the dtype that a kernel reads.

use axiswise_dtype::{DType, Scalar, f16};
use axiswise_simd::Isa;

/// One element of any dtype, as native bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Constant([u8; 16]);

impl Constant {
    /// Zero, in every dtype.
    pub const ZERO: Constant = Constant([0; 16]);

    /// Converts as a cast would. A complex value gives a real dtype its real part.
    #[inline]
    pub fn new(value: Scalar, dtype: DType) -> Constant {
        Constant::plain(value, dtype).unwrap_or_else(|| Constant::converted(value, dtype))
    }

    /// Converts a real value to `f32` or `f64`, or to another real dtype that holds it exactly.
    #[inline(always)]
    pub(crate) fn plain(value: Scalar, dtype: DType) -> Option<Constant> {
        let (single, double) = match value {
            Scalar::Int(int) if dtype.is_integer() => {
                let (min, max) = dtype.integer_range()?;
                return (min..=max).contains(&int).then(|| Constant::word(int as u64, dtype));
            }
            Scalar::Int(int) => i64::try_from(int).map(|int| (int as f32, int as f64)).ok()?,
            Scalar::Float(float) => (float as f32, float),
            _ => return None,
        };
        let bits = match dtype {
            DType::F64 => double.to_bits(),
            DType::F32 => single.to_bits().into(),
            _ if f64::from(single) != double || single.abs() > 1e15 => return None,
            DType::BF16 if single.to_bits() as u16 == 0 => (single.to_bits() >> 16).into(),
            DType::F16 => {
                let half = f16::from_f32_const(single);
                (half.to_f32_const() == single).then_some(half)?.to_bits().into()
            }
            _ => return None,
        };
        Some(Constant::word(bits, dtype))
    }

    /// The low bits of `bits`, for a dtype of at most eight bytes.
    #[inline(always)]
    fn word(bits: u64, dtype: DType) -> Constant {
        let unused = if cfg!(target_endian = "big") { 64 - 8 * dtype.size() } else { 0 };
        Constant::of(&(bits << unused).to_ne_bytes())
    }

    fn converted(value: Scalar, dtype: DType) -> Constant {
        let (wide, source) = match value {
            Scalar::Bool(truth) => (DType::U8, Constant::of(&[truth.into()])),
            Scalar::Int(int) if let Ok(int) = i64::try_from(int) => {
                (DType::I64, Constant::of(&int.to_ne_bytes()))
            }
            Scalar::Int(int) if let Ok(int) = u64::try_from(int) => {
                (DType::U64, Constant::of(&int.to_ne_bytes()))
            }
            Scalar::Int(int) if dtype.real() == DType::F32 => {
                (DType::F32, Constant::of(&(int as f32).to_ne_bytes()))
            }
            Scalar::Complex(z) if dtype.is_complex() || dtype == DType::Bool => {
                let parts = [z.re, z.im].map(f64::to_ne_bytes);
                (DType::Complex128, Constant::of(parts.as_flattened()))
            }
            _ => (DType::F64, Constant::of(&value.to_f64().to_ne_bytes())),
        };
        let mut target = Constant::default();
        if let Some(cast) = axiswise_cast::cast(wide, dtype) {
            // SAFETY: each constant holds one element of any dtype.
            unsafe { cast.run(best_isa(), source.as_ptr(), target.0.as_mut_ptr(), 1) };
        }
        target
    }

    #[inline]
    fn of(bytes: &[u8]) -> Constant {
        let mut constant = Constant::default();
        constant.0[..bytes.len()].copy_from_slice(bytes);
        constant
    }

    /// The element's address.
    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.0.as_ptr()
    }

    /// The element, read as `dtype`.
    #[inline]
    pub fn value(&self, dtype: DType) -> Scalar {
        dtype.read(&self.0[..dtype.size()])
    }
}

/// Casts give the same bits on every instruction set, and the best has the quickest tail.
fn best_isa() -> Isa {
    static BEST: std::sync::OnceLock<Isa> = std::sync::OnceLock::new();
    *BEST.get_or_init(|| Isa::Avx512.best_up_to())
}
