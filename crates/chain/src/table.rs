//! The definition of each action, and which loops it has.

use crate::access::{Format, Own, Plain, Spaced, nearest_i8};
use crate::each::{Arithmetic, Formula};
use crate::feed::{Feed, Kind, Parts};
use crate::float::{Element, Float};
use crate::halved::Halved;
use crate::link::{Action, MOST_FOLDS};
use crate::loops::{Loops, Variant};
use crate::results::{Close, Closing};
use crate::strip::{Inputs, Vectors};
use axiswise_cast::Target;
use axiswise_dtype::{bf16, f16};
use axiswise_math as math;
use axiswise_simd::{prelude::*, *};

/// The code for chains of one dtype.
pub struct Kernels {
    /// Of an element.
    pub(crate) size: usize,
    /// By action.
    pub(crate) loops: Table,
    /// For lanes that are not columns, and for those that are.
    pub(crate) close: [Dispatch<Closing>; 2],
}

type Table = [Loops; Action::COUNT];

/// Defines the function `$enter`, which puts the rows in a table. Each has an action, its inputs, the
/// splats of its loops, and its value. The loops before a `|` are extra, and what all the others
/// take as splats must be constants.
macro_rules! formulas {
    ($enter:ident $generic:tt $T:ty, $simd:tt; $(
        $name:ident $(<$source:ty>)? ($($input:ident),+) [$($extra:literal)* | $($splats:literal)+]
            $(-> $packed:ident of $size:literal)? $body:block
    )*) => {
        $(
            inputs!($generic $T, $name ($($input)+), $($splats)&+, first!($($source,)? Plain));
            formula!($generic $T, $name, $simd, [$($input,)+ ..] $($packed $size)? $body);
        )*
        enter!($enter $generic, table, {$(
            table[Action::$name as usize] = Loops::of_formula::<$T, $name>(const { &[
                $(Variant::each::<$T, $name, $extra, true>(),)*
                $(Variant::each::<$T, $name, $splats, false>(),)+
            ] });
        )*});
    };
}

/// The same for actions that feed folds. They give their terms, and down columns a splat is one row.
macro_rules! feeds {
    ($enter:ident; $(
        $name:ident($($input:ident),+) [$($extra:literal)* | $splats:literal]
            $folds:literal $kind:ident $terms:block
    )*) => {
        $(
            inputs!([T] T, $name ($($input)+), 0, Plain);

            impl<T: Element> Feed<T> for $name {
                const KIND: Kind = Kind::$kind;
                const FOLDS: usize = $folds;

                #[inline(always)]
                fn terms<S: Simd>([$($input,)+ ..]: Vectors<S, T>) -> Parts<S, T> $terms
            }
        )*
        enter!($enter [T], table, {$(
            table[Action::$name as usize] = Loops::of_feed::<T, $name>([
                const { &[
                    $(Variant::along::<T, $name, $extra, true>(),)*
                    Variant::along::<T, $name, $splats, false>(),
                ] },
                const { &[Variant::down::<T, $name, $splats>()] },
            ]);
        )*});
    };
}

macro_rules! inputs {
    ([$($G:ident)?] $T:ty, $name:ident ($($input:ident)+), $constants:expr, $source:ty) => {
        struct $name;

        impl<$($G: Element)?> Inputs<$T> for $name {
            const COUNT: usize = [$(stringify!($input)),+].len();
            const CONSTANTS: u8 = $constants;
            type Source = $source;
            type Splats = $source;
        }
    };
}

macro_rules! formula {
    ([$($G:ident)?] $T:ty, $name:ident, $simd:tt, $inputs:tt $packed:ident $size:literal $body:block) => {
        impl<$($G: Element)?> Formula<$T> for $name {
            type Packed<S: Simd> = $packed<S>;
            const SIZE: usize = $size;
            const ACTION: Action = Action::$name;

            #[inline(always)]
            fn apply<S: Simd>($simd: S, $inputs: Vectors<S, $T>) -> $packed<S> $body
        }
    };
    ([$($G:ident)?] $T:ty, $name:ident, $simd:tt, $inputs:tt $body:block) => {
        impl<$($G: Element)?> Arithmetic<$T> for $name {
            #[inline(always)]
            fn value<S: Simd>($inputs: Vectors<S, $T>) -> <$T as Element>::Vector<S> $body
        }

        impl<$($G: Element)?> Formula<$T> for $name {
            type Packed<S: Simd> = <$T as Element>::Vector<S>;
            const SIZE: usize = size_of::<$T>();
            const ACTION: Action = Action::$name;

            #[inline(always)]
            fn apply<S: Simd>(_: S, inputs: Vectors<S, $T>) -> Self::Packed<S> {
                <Self as Arithmetic<$T>>::value(inputs)
            }
        }
    };
}

macro_rules! enter {
    ($enter:ident [$($G:ident)?], $table:ident, $body:block) => {
        const fn $enter<$($G: Element)?>($table: &mut Table) $body
    };
}

macro_rules! first {
    ($first:ty $(, $other:ty)?) => {
        $first
    };
}

formulas! { enter_formulas [T] T, _;
    Load(x) [| 0b1 0] { x }
    LoadReversed<Spaced<Own, -1>>(x) [| 0] { x }
    LoadEverySecond<Spaced<Own, 2>>(x) [| 0] { x }
    Add(w, x) [0b10 | 0] { w + x }
    Subtract(w, x) [0b10 0b01 | 0] { w - x }
    Multiply(w, x) [0b10 | 0] { w * x }
    Divide(w, x) [0b10 0b01 | 0] { w / x }
    Square(x) [| 0] { x * x }
    Abs(x) [| 0] { x.abs() }
    Negative(x) [| 0] { -x }
    Sqrt(x) [| 0] { x.sqrt() }
    Round(x) [| 0] { x.round_ties_even() }
    Exp(x) [| 0] { math::exp(x) }
    Tanh(x) [| 0] { math::tanh(x) }
    MultiplyAdd(w, x, y) [0b110 0b100 0b010 | 0] { w * x + y }
    MultiplyTwice(w, x, y) [0b110 0b100 0b010 | 0] { w * x * y }
    AddMultiply(w, x, y) [0b110 0b100 0b010 | 0] { (w + x) * y }
    SubtractMultiply(w, x, y) [0b110 0b100 0b010 | 0] { (w - x) * y }
    SubtractDivide(w, x, y) [0b110 0b100 | 0] { (w - x) / y }
    SubtractSquare(w, x) [0b10 | 0] { (w - x) * (w - x) }
    SubtractExp(w, x) [0b10 | 0] { math::exp(w - x) }
    ScaleTanh(x, a) [| 0b10] { math::tanh(x * a) }
    Cubic(x, a) [| 0b10] { x * a * x * x + x }
    Gate(x, b, w, a) [| 0b1010] { w * a * (x + b) }
    Blend(w, a, x, b) [| 0b1010] { w * a + x * b }
    BlendAdd(w, a, x, b, c) [0b11110 | 0b11010] { w * a + x * b + c }
}

feeds! { enter_feeds;
    FeedSum(x) [| 0] 1 Sums { [x; MOST_FOLDS] }
    FeedSquares(x) [| 0] 1 Sums { [x * x; MOST_FOLDS] }
    FeedProducts(w, x) [0b10 | 0] 1 Sums { [w * x; MOST_FOLDS] }
    FeedGram(w, x) [| 0] 3 Sums { [w * x, w * w, x * x] }
    FeedDistance(w, x) [0b10 | 0] 1 Sums { [(w - x) * (w - x); MOST_FOLDS] }
    FeedNorm(x) [| 0] 1 Squares { [x * x, x, x] }
    FeedDeviations(x, mean) [| 0b10] 2 Squares { [x - mean, (x - mean) * (x - mean), x - mean] }
    FeedMax(x) [| 0] 1 Keys { [x.key(false); MOST_FOLDS] }
    FeedMin(x) [| 0] 1 Keys { [x.key(true); MOST_FOLDS] }
    FeedPeak(x) [| 0] 1 Magnitudes { [x.abs(); MOST_FOLDS] }
    FeedPeakDifference(w, x) [0b10 | 0] 1 Magnitudes { [(w - x).abs(); MOST_FOLDS] }
}

formulas! { enter_conversions [] f32, _simd;
    LoadF16<Spaced<f16, 1>>(x) [| 0b1 0] { x }
    LoadF16Reversed<Spaced<f16, -1>>(x) [| 0] { x }
    LoadF16EverySecond<Spaced<f16, 2>>(x) [| 0] { x }
    LoadBF16<Spaced<bf16, 1>>(x) [| 0b1 0] { x }
    LoadBF16Reversed<Spaced<bf16, -1>>(x) [| 0] { x }
    LoadBF16EverySecond<Spaced<bf16, 2>>(x) [| 0] { x }
    StoreF16(x) [| 0] -> u16x16 of 2 { f16::pack(x) }
    StoreBF16(x) [| 0] -> u16x16 of 2 { bf16::pack(x) }
    StoreI8(x) [| 0] -> u8x16 of 1 { i8::narrow(_simd, x).bitcast() }
    RoundToI8(x) [| 0] -> u8x16 of 1 { nearest_i8(x) }
    MultiplyToI8(w, x) [0b10 | 0] -> u8x16 of 1 { nearest_i8(w * x) }
}

impl Kernels {
    const fn without_loops<T: Element>() -> Kernels {
        let close = [Dispatch::of::<Close<T, false>>(), Dispatch::of::<Close<T, true>>()];
        Kernels { size: size_of::<T>(), loops: [Loops::NONE; Action::COUNT], close }
    }

    /// Without the actions that convert.
    pub(crate) const fn of<T: Element>() -> Kernels {
        let mut kernels = Kernels::without_loops::<T>();
        enter_formulas::<T>(&mut kernels.loops);
        enter_feeds::<T>(&mut kernels.loops);
        kernels
    }

    /// For `f32`, which has the actions that convert.
    pub(crate) const fn single() -> Kernels {
        let mut kernels = Kernels::of::<f32>();
        enter_conversions(&mut kernels.loops);
        kernels
    }

    /// For a chain of `f32` that is one link on operands of `H`. All its loops are extra.
    pub(crate) const fn halved<H: Format<f32> + F32Lanes>() -> Kernels {
        let mut kernels = Kernels::without_loops::<f32>();
        macro_rules! rows {
            ($($formula:ident [$($splats:literal)+])* ; $($feed:ident)*) => {
                $(kernels.loops[Action::$formula as usize] = Loops::of_formula::<f32, Halved<$formula, H>>(
                    const { &[$(Variant::each::<f32, Halved<$formula, H>, $splats, true>()),+] },
                );)*
                $(kernels.loops[Action::$feed as usize] = Loops::of_feed::<f32, Halved<$feed, H>>([
                    const { &[Variant::along::<f32, Halved<$feed, H>, 0, true>()] },
                    &[],
                ]);)*
            };
        }
        rows! {
            MultiplyAdd [0b010 0] BlendAdd [0b11010];
            FeedSquares FeedProducts FeedGram FeedDistance FeedPeakDifference
        }
        kernels
    }
}
