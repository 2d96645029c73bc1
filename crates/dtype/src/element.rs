//! The Rust type of each dtype.

use crate::{Complex, DType, F8E4M3, F8E5M2, Scalar, bf16, f16};
use bytemuck::{CheckedBitPattern, NoUninit, Pod};
use std::fmt::{Debug, Display};

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that a tensor can hold. There is one for each [`DType`].
pub trait Element:
    sealed::Sealed
    + NoUninit
    + CheckedBitPattern
    + Default
    + PartialEq
    + Debug
    + Display
    + Into<Scalar>
    + Send
    + Sync
{
    /// The type's dtype.
    const DTYPE: DType;

    /// Reads one element from its native bytes. Any non-zero `bool` byte is true.
    ///
    /// # Panics
    /// If `bytes` is not the size of the element.
    fn from_bytes(bytes: &[u8]) -> Self;
}

#[inline]
fn read<T: Pod>(bytes: &[u8]) -> T {
    bytemuck::pod_read_unaligned(bytes)
}

macro_rules! elements {
    ($($variant:ident: $type:ty, $read:expr, $scalar:expr;)*) => {
        $(
            impl sealed::Sealed for $type {}

            impl Element for $type {
                const DTYPE: DType = DType::$variant;

                #[inline]
                fn from_bytes(bytes: &[u8]) -> Self {
                    $read(bytes)
                }
            }

            impl From<$type> for Scalar {
                #[inline]
                fn from(value: $type) -> Scalar {
                    ($scalar as fn($type) -> Scalar)(value)
                }
            }
        )*

        impl DType {
            /// Reads one element of this dtype from its native bytes.
            ///
            /// # Panics
            /// If `bytes` is not the size of the element.
            pub fn read(self, bytes: &[u8]) -> Scalar {
                match self { $(DType::$variant => <$type>::from_bytes(bytes).into(),)* }
            }
        }
    };
}

elements! {
    Bool: bool, |bytes| read::<u8>(bytes) != 0, Scalar::Bool;
    U8: u8, read, |x| Scalar::Int(x.into());
    U16: u16, read, |x| Scalar::Int(x.into());
    U32: u32, read, |x| Scalar::Int(x.into());
    U64: u64, read, |x| Scalar::Int(x.into());
    I8: i8, read, |x| Scalar::Int(x.into());
    I16: i16, read, |x| Scalar::Int(x.into());
    I32: i32, read, |x| Scalar::Int(x.into());
    I64: i64, read, |x| Scalar::Int(x.into());
    F8E4M3: F8E4M3, read, |x| Scalar::Float(x.to_f32().into());
    F8E5M2: F8E5M2, read, |x| Scalar::Float(x.to_f32().into());
    F16: f16, read, |x| Scalar::Float(x.into());
    BF16: bf16, read, |x| Scalar::Float(x.into());
    F32: f32, read, |x| Scalar::Float(x.into());
    F64: f64, read, Scalar::Float;
    Complex64: Complex<f32>, read, |z| Scalar::Complex(Complex::new(z.re.into(), z.im.into()));
    Complex128: Complex<f64>, read, Scalar::Complex;
}
