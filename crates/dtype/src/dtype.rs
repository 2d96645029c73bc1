//! The table of dtypes.

use std::{fmt, str::FromStr};

/// A family of dtypes, in the order in which a same-kind cast may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// `bool`.
    Bool,
    /// Unsigned integers.
    Unsigned,
    /// Signed integers.
    Signed,
    /// Real floats of any width.
    Float,
    /// Pairs of floats.
    Complex,
}

macro_rules! dtypes {
    ($($variant:ident $kind:ident $size:literal $name:literal $numpy:literal;)*) => {
        /// The type of a tensor's elements.
        ///
        /// ```
        /// # use axiswise_dtype::DType;
        /// assert_eq!("bfloat16".parse(), Ok(DType::BF16));
        /// assert_eq!(DType::BF16.size(), 2);
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum DType {
            $(#[doc = concat!("NumPy's `", $numpy, "`.")] $variant,)*
        }

        impl DType {
            /// Every dtype, in the order of its discriminant.
            pub const ALL: [DType; 17] = [$(DType::$variant),*];

            /// Bytes per element.
            #[inline]
            pub const fn size(self) -> usize {
                match self { $(DType::$variant => $size,)* }
            }

            /// The dtype's family.
            #[inline]
            pub const fn kind(self) -> Kind {
                match self { $(DType::$variant => Kind::$kind,)* }
            }

            /// The short name, such as `f32`.
            pub const fn name(self) -> &'static str {
                match self { $(DType::$variant => $name,)* }
            }

            /// The name in NumPy, `ml_dtypes`, PyTorch and JAX, such as `float32`.
            pub const fn numpy_name(self) -> &'static str {
                match self { $(DType::$variant => $numpy,)* }
            }
        }
    };
}

dtypes! {
    Bool Bool 1 "bool" "bool";
    U8 Unsigned 1 "u8" "uint8";
    U16 Unsigned 2 "u16" "uint16";
    U32 Unsigned 4 "u32" "uint32";
    U64 Unsigned 8 "u64" "uint64";
    I8 Signed 1 "i8" "int8";
    I16 Signed 2 "i16" "int16";
    I32 Signed 4 "i32" "int32";
    I64 Signed 8 "i64" "int64";
    F8E4M3 Float 1 "f8e4m3" "float8_e4m3fn";
    F8E5M2 Float 1 "f8e5m2" "float8_e5m2";
    F16 Float 2 "f16" "float16";
    BF16 Float 2 "bf16" "bfloat16";
    F32 Float 4 "f32" "float32";
    F64 Float 8 "f64" "float64";
    Complex64 Complex 8 "complex64" "complex64";
    Complex128 Complex 16 "complex128" "complex128";
}

impl DType {
    /// Whether this is a signed or unsigned integer. `bool` is not.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Unsigned | Kind::Signed)
    }

    /// Whether this is a real float.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Float)
    }

    /// Whether this is complex.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self.kind(), Kind::Complex)
    }

    /// Whether this is a real or complex float.
    #[inline]
    pub const fn is_inexact(self) -> bool {
        matches!(self.kind(), Kind::Float | Kind::Complex)
    }

    /// Whether this is a float that computes as `f32` and is narrower.
    #[inline]
    pub const fn is_narrow_float(self) -> bool {
        matches!(self, DType::F8E4M3 | DType::F8E5M2 | DType::F16 | DType::BF16)
    }

    /// The dtype of a complex number's parts; any other dtype is its own.
    #[inline]
    pub const fn real(self) -> DType {
        match self {
            DType::Complex64 => DType::F32,
            DType::Complex128 => DType::F64,
            other => other,
        }
    }

    /// The smallest and largest values of an integer dtype or `bool`.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Bool => Some((0, 1)),
            Kind::Unsigned => Some((0, (1 << bits) - 1)),
            Kind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Float | Kind::Complex => None,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is none of the dtypes'.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unsupported dtype {name:?}; use one of {}", DType::ALL.map(DType::name).join(", "))]
pub struct ParseDTypeError {
    /// The name as it was given.
    pub name: String,
}

impl FromStr for DType {
    type Err = ParseDTypeError;

    /// Takes the short name or NumPy's.
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = DType::ALL.into_iter().find(|d| name == d.name() || name == d.numpy_name());
        found.ok_or_else(|| ParseDTypeError { name: name.to_owned() })
    }
}
