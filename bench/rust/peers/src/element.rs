//! The element types, and the types that a user would compute each in.

pub use float8::{F8E4M3, F8E5M2};
pub use half::{bf16, f16};
pub use num_complex::Complex32;

use num_traits::{Float, Num};
use protocol::{Operand, Sampled, offset_of};

/// Carries a conversion between any two types. It is always optimised away.
#[derive(Clone, Copy)]
pub enum Value {
    Int(i64),
    F32(f32),
    F64(f64),
    Complex(Complex32),
}

/// A dtype. Each `…Out` is the result's type, for what was accumulated in the type before it.
pub trait Element: Copy + Default + PartialEq + Send + Sync + 'static {
    const NAME: &'static str;
    const COMPLEX: bool = matches!(Self::NAME.as_bytes(), b"complex64");
    const FLOAT: bool = matches!(Self::NAME.as_bytes(), [b'f', ..] | b"bf16");
    /// A float that models compute in: not fp8.
    const WORKING: bool = Self::FLOAT && size_of::<Self>() > 1;
    type Wide: Element + Num;
    type Sum: Element + Num;
    type SumOut: Element;
    type Mean: Element + Num;
    type MeanOut: Element;
    type Real: Element + Float;
    type RealOut: Element;

    fn value(self) -> Value;
    fn of(value: Value) -> Self;

    #[inline(always)]
    fn to<U: Element>(self) -> U {
        U::of(self.value())
    }

    #[inline(always)]
    fn wide(self) -> Self::Wide {
        self.to()
    }

    #[inline(always)]
    fn less(self, other: Self) -> bool {
        match (self.value(), other.value()) {
            (Value::Int(a), Value::Int(b)) => a < b,
            (Value::F32(a), Value::F32(b)) => a < b,
            (a, b) => f64::of(a) < f64::of(b),
        }
    }

    /// As Rust's own `max`, which drops NaN: the quickest that a user would write.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (Value::F32(a), Value::F32(b)) => a.max(b).to(),
            (Value::F64(a), Value::F64(b)) => a.max(b).to(),
            _ if self.less(other) => other,
            _ => self,
        }
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (Value::F32(a), Value::F32(b)) => a.min(b).to(),
            (Value::F64(a), Value::F64(b)) => a.min(b).to(),
            _ if other.less(self) => other,
            _ => self,
        }
    }

    #[inline(always)]
    fn squared_modulus<R: Element + Float>(self) -> R {
        match self.value() {
            Value::Complex(z) => z.norm_sqr().to(),
            _ => self.to::<R>() * self.to::<R>(),
        }
    }
}

macro_rules! elements {
    ($($t:ty, $name:literal: $wide:ty, $sum:ty > $sum_out:ty, $mean:ty > $mean_out:ty,
       $real:ty > $real_out:ty, $value:expr, $of:expr;)*) => {$(
        impl Element for $t {
            const NAME: &'static str = $name;
            type Wide = $wide;
            type Sum = $sum;
            type SumOut = $sum_out;
            type Mean = $mean;
            type MeanOut = $mean_out;
            type Real = $real;
            type RealOut = $real_out;

            #[inline(always)]
            fn value(self) -> Value {
                $value(self)
            }

            #[inline(always)]
            fn of(value: Value) -> Self {
                $of(value)
            }
        }
    )*};
}

macro_rules! cast {
    ($t:ty) => {
        |value| match value {
            Value::Int(x) => x as $t,
            Value::F32(x) | Value::Complex(Complex32 { re: x, .. }) => x as $t,
            Value::F64(x) => x as $t,
        }
    };
}

elements! {
    bool, "bool": u8, i64 > i64, f64 > f64, f64 > f64, |x| Value::Int(x as i64), |v| u8::of(v) != 0;
    u8, "u8": u8, i64 > i64, f64 > f64, f64 > f64, |x| Value::Int(x as i64), cast!(u8);
    i8, "i8": i8, i64 > i64, f64 > f64, f64 > f64, |x| Value::Int(x as i64), cast!(i8);
    i32, "i32": i32, i64 > i64, f64 > f64, f64 > f64, |x| Value::Int(x as i64), cast!(i32);
    i64, "i64": i64, i64 > i64, f64 > f64, f64 > f64, Value::Int, cast!(i64);
    F8E4M3, "f8e4m3": f32, f32 > f32, f32 > f32, f32 > f32,
        |x: Self| Value::F32(x.to_f32()), |v| Self::from_f32(f32::of(v));
    F8E5M2, "f8e5m2": f32, f32 > f32, f32 > f32, f32 > f32,
        |x: Self| Value::F32(x.to_f32()), |v| Self::from_f32(f32::of(v));
    f16, "f16": f32, f32 > f16, f32 > f16, f32 > f16,
        |x: Self| Value::F32(x.to_f32()), |v| Self::from_f32(f32::of(v));
    bf16, "bf16": f32, f32 > bf16, f32 > bf16, f32 > bf16,
        |x: Self| Value::F32(x.to_f32()), |v| Self::from_f32(f32::of(v));
    f32, "f32": f32, f32 > f32, f32 > f32, f32 > f32, Value::F32, cast!(f32);
    f64, "f64": f64, f64 > f64, f64 > f64, f64 > f64, Value::F64, cast!(f64);
    Complex32, "complex64": Self, Self > Self, Self > Self, f32 > f32, Value::Complex,
        |v| if let Value::Complex(z) = v { z } else { f32::of(v).into() };
}

/// Evaluates `$body` with `$T` as the listed type called `$name`, or gives `$otherwise`.
#[macro_export]
macro_rules! with_dtype {
    ($name:expr, $T:ident => $body:expr) => {{
        use $crate::element::{Complex32, F8E4M3, F8E5M2, bf16, f16};
        $crate::with_dtype!(
            $name, $T in [bool, u8, i32, i64, F8E4M3, F8E5M2, f16, bf16, f32, f64, Complex32]
            => $body, protocol::absent()
        )
    }};
    ($name:expr, $T:ident in [$($t:ty),*] => $body:expr, $otherwise:expr) => {
        $(if $name == <$t as $crate::element::Element>::NAME {
            type $T = $t;
            $body
        } else)* { $otherwise }
    };
}

/// The operand's whole buffer.
pub fn buffer<T: Element>(operand: &Operand) -> &[T] {
    assert_eq!(operand.dtype, T::NAME);
    // SAFETY: the buffer is aligned, and the scoreboard filled it with values of this dtype.
    unsafe { operand.bytes().align_to().1 }
}

/// Samples a strided array whose first element is `data[0]`.
pub fn sample<T: Element>(data: &[T], shape: &[usize], strides: &[isize], at: &[usize]) -> Sampled {
    let values = at.iter().map(|&at| pair(data[offset_of(at, shape, strides) as usize]));
    Sampled { dtype: T::NAME.into(), len: shape.iter().product(), values: values.collect() }
}

/// A value's real and imaginary parts.
pub fn pair<T: Element>(x: T) -> [f64; 2] {
    [x.to(), x.to::<Complex32>().im.into()]
}
