//! Sixteen f32 lanes, which the compiler keeps in the native CPU's vector registers.

use std::{array::from_fn, ops};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Vector(pub [f32; 16]);

pub const ZERO: Vector = splat(0.0);

pub const fn splat(value: f32) -> Vector {
    Vector([value; 16])
}

macro_rules! operators {
    ($($name:ident $method:ident)*) => {$(
        impl ops::$name for Vector {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, ops::$name::$method)
            }
        }
    )*};
}
operators!(Add add Sub sub Mul mul Div div);

/// Adding this leaves a small float's nearest integer in the low bits.
pub const ROUNDER: f32 = 12_582_912.0;

impl Vector {
    #[inline(always)]
    pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
        Self(from_fn(|n| f(self.0[n])))
    }

    #[inline(always)]
    pub fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        Self(from_fn(|n| f(self.0[n], other.0[n])))
    }

    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(from_fn(|n| self.0[n].mul_add(factor.0[n], term.0[n])))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, larger)
    }

    /// Folds the lanes as a tree. Inlined, it would lead the compiler to narrow the loop before it.
    #[inline(never)]
    pub fn fold(&self, f: impl Fn(f32, f32) -> f32) -> f32 {
        let eight: [f32; 8] = from_fn(|n| f(self.0[n], self.0[n + 8]));
        let four: [f32; 4] = from_fn(|n| f(eight[n], eight[n + 4]));
        f(f(four[0], four[2]), f(four[1], four[3]))
    }

    pub fn sum(&self) -> f32 {
        self.fold(|a, b| a + b)
    }

    /// Within a few ulp, for arguments from -87 to 88.
    #[inline(always)]
    pub fn exp(self) -> Self {
        const LN_2_HIGH: f32 = 355.0 / 512.0;
        const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
        let x = self.map(|x| larger(if x < 88.0 { x } else { 88.0 }, -87.0));
        let rounded = x.mul_add(splat(std::f32::consts::LOG2_E), splat(ROUNDER));
        let n = rounded - splat(ROUNDER);
        let r = n.mul_add(splat(-LN_2_LOW), n.mul_add(splat(-LN_2_HIGH), x));
        let mut series = splat(1.0 / 720.0);
        for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
            series = series.mul_add(r, splat(1.0 / factorial));
        }
        series.zip(rounded, |p, n| f32::from_bits(p.to_bits().wrapping_add(n.to_bits() << 23)))
    }

    /// With a small absolute error, which is all that GELU needs.
    #[inline(always)]
    pub fn tanh(self) -> Self {
        splat(1.0) - splat(2.0) / ((self + self).exp() + splat(1.0))
    }
}

#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
