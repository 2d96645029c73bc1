//! Sixteen f32 lanes, on the instruction set that the build targets.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use std::ops;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Vector(pub [f32; 16]);

pub const ZERO: Vector = splat(0.0);
/// Adding this leaves a small float's nearest integer in the low bits.
pub const ROUNDER: Vector = splat(12_582_912.0);

pub const fn splat(value: f32) -> Vector {
    Vector([value; 16])
}

/// Evaluates `$body` with the named vectors in registers. The level is a constant.
macro_rules! in_registers {
    ($($x:ident),* => $body:expr) => {
        dispatch!(Level::baseline(), simd => {
            $(let $x = f32x16::load_array(simd, $x.0);)*
            $body
        })
    };
}

macro_rules! operators {
    ($($name:ident $method:ident)*) => {$(
        impl ops::$name for Vector {
            type Output = Self;
            #[inline(always)]
            fn $method(self, b: Self) -> Self {
                let a = self;
                Self(in_registers!(a, b => ops::$name::$method(a, b).to_array()))
            }
        }
    )*};
}
operators!(Add add Sub sub Mul mul Div div);

macro_rules! functions {
    ($($name:ident($($x:ident),*) $body:expr;)*) => {$(
        #[inline(always)]
        pub fn $name($($x: Vector),*) -> Vector {
            Vector(in_registers!($($x),* => $body.to_array()))
        }
    )*};
}
functions! {
    abs(x) x.abs();
    sqrt(x) x.sqrt();
    max(a, b) a.max(b);
    min(a, b) a.min(b);
    mul_add(a, b, c) a.mul_add(b, c);
    add_to_exponent(x, n) (x.bitcast::<u32x16<_>>() + (n.bitcast::<u32x16<_>>() << 23)).bitcast::<f32x16<_>>();
}

#[inline(always)]
pub fn lanes_sum(x: Vector) -> f32 {
    in_registers!(x => x.reduce_sum())
}

#[inline(always)]
pub fn lanes_max(x: Vector) -> f32 {
    in_registers!(x => x.reduce_max())
}

/// Within a few ulp, for arguments from -87 to 88.
#[inline(always)]
pub fn exp(x: Vector) -> Vector {
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = max(min(x, splat(88.0)), splat(-87.0));
    let rounded = mul_add(x, splat(std::f32::consts::LOG2_E), ROUNDER);
    let n = rounded - ROUNDER;
    let r = mul_add(n, splat(-LN_2_LOW), mul_add(n, splat(-LN_2_HIGH), x));
    let mut series = splat(1.0 / 720.0);
    for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = mul_add(series, r, splat(1.0 / factorial));
    }
    add_to_exponent(series, rounded)
}

/// With a small absolute error, which is all that GELU needs.
#[inline(always)]
pub fn tanh(x: Vector) -> Vector {
    splat(1.0) - splat(2.0) / (exp(x + x) + splat(1.0))
}
