//! A scalar operand in the dtype that a kernel reads.

use axiswise_dtype::{DType, Scalar};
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
        match (value, dtype) {
            (Scalar::Float(float), DType::F32) => Constant::of(&(float as f32).to_ne_bytes()),
            (Scalar::Float(float), DType::F64) => Constant::of(&float.to_ne_bytes()),
            _ => Constant::converted(value, dtype),
        }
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
