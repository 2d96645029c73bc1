//! The definition of each action, and its compiled loops.

use crate::access::{Own, Plain, Source, Spaced, nearest_i8};
use crate::each::{Each, Formula};
use crate::feed::{Feed, Kind, Parts};
use crate::float::{Element, Float};
use crate::link::{Action, MOST_FOLDS, MOST_INPUTS};
use crate::results::{Close, Closing};
use crate::strip::{Inputs, Strip};
use crate::{along::Along, down::Down};
use axiswise_cast::Target;
use axiswise_dtype::{bf16, f16};
use axiswise_math as math;
use axiswise_simd::{prelude::*, *};

/// The code for chains of one dtype.
pub struct Kernels {
    /// Of an element.
    pub(crate) size: usize,
    /// By action.
    pub(crate) loops: [Loops; Action::COUNT],
    /// For lanes that are not columns, and for those that are.
    pub(crate) close: [Dispatch<Closing>; 2],
}

/// A loop, with a bit for each input that it takes as a splat.
pub(crate) type Variant = (u8, Dispatch<Strip>);

#[derive(Clone, Copy)]
pub(crate) struct Loops {
    /// The bytes from one element of an input to the next, and the size of a result.
    pub step: isize,
    pub size: usize,
    /// As `close` is. Those with more splats come first.
    pub variants: [&'static [Variant]; 2],
}

impl Loops {
    /// The first loop that takes no other inputs as splats than these.
    #[inline(always)]
    pub fn variant(&self, is_down: bool, splats: u8) -> &Variant {
        let mut variants = self.variants[usize::from(is_down)].iter();
        variants.find(|(own, _)| own & !splats == 0).expect("constants are splats")
    }
}

/// Each row has an action, its inputs, the splats of its variants, and its value.
macro_rules! formulas {
    ($generic:tt $T:ty, $table:ident, $simd:tt; $(
        $name:ident $(<$source:ty>)? ($($input:ident),+) [$($splats:literal),+] $($long:ident)?
            $(-> $packed:ident of $size:literal)? $body:block
    )*) => {$({
        struct $name;

        implement!($generic Inputs<$T>, $name, {
            const COUNT: usize = [$(stringify!($input)),+].len();
            type Source = first!($($source,)? Plain);
        });

        implement!($generic Formula<$T>, $name, {
            type Packed<S: Simd> = first!($($packed<S>,)? <$T as Element>::Vector<S>);
            const SIZE: usize = [$($size,)? size_of::<$T>()][0];
            const IS_LONG: bool = !stringify!($($long)?).is_empty();

            #[inline(always)]
            fn apply<S: Simd>(
                $simd: S,
                [$($input,)+ ..]: [<$T as Element>::Vector<S>; MOST_INPUTS],
            ) -> Self::Packed<S> $body
        });

        let variants: &[Variant] = const { &[$(($splats, Dispatch::of::<Each<$T, $name, $splats>>())),+] };
        let (step, size) = (<<$name as Inputs<$T>>::Source as Source<$T>>::STEP, <$name as Formula<$T>>::SIZE);
        $table[Action::$name as usize] = Loops { step, size, variants: [variants; 2] };
    })*};
}

/// The same for actions that feed folds. They give their terms, and down columns a splat is one row.
macro_rules! feeds {
    ($table:ident; $($name:ident($($input:ident),+) [$splats:literal] $folds:literal $kind:ident $terms:block)*) => {$({
        struct $name;

        impl<T: Element> Inputs<T> for $name {
            const COUNT: usize = [$(stringify!($input)),+].len();
            type Source = Plain;
        }

        impl<T: Element> Feed<T> for $name {
            const KIND: Kind = Kind::$kind;
            const FOLDS: usize = $folds;

            #[inline(always)]
            fn terms<S: Simd>([$($input,)+ ..]: [T::Vector<S>; MOST_INPUTS]) -> Parts<S, T> $terms
        }

        let variants: [&[Variant]; 2] = [
            const { &[($splats, Dispatch::of::<Along<T, $name, $splats>>())] },
            const { &[(0, Dispatch::of::<Down<T, $name, $splats>>())] },
        ];
        $table[Action::$name as usize] = Loops { step: size_of::<T>() as isize, size: 0, variants };
    })*};
}

macro_rules! implement {
    ([$($T:ident)?] $trait:path, $name:ident, $items:tt) => {
        impl<$($T: Element)?> $trait for $name $items
    };
}

macro_rules! first {
    ($first:ty $(, $other:ty)?) => {
        $first
    };
}

impl Kernels {
    /// Without the actions that convert.
    pub(crate) const fn of<T: Element>() -> Kernels {
        let mut loops = [Loops { step: 0, size: 0, variants: [&[]; 2] }; Action::COUNT];
        formulas! { [T] T, loops, _;
            Load(x) [0b1, 0] { x }
            LoadReversed<Spaced<Own, -1>>(x) [0] { x }
            LoadEverySecond<Spaced<Own, 2>>(x) [0] { x }
            Add(w, x) [0b10, 0] { w + x }
            Subtract(w, x) [0b10, 0b01, 0] { w - x }
            Multiply(w, x) [0b10, 0] { w * x }
            Divide(w, x) [0b10, 0b01, 0] { w / x }
            Square(x) [0] { x * x }
            Abs(x) [0] { x.abs() }
            Negative(x) [0] { -x }
            Sqrt(x) [0] long { x.sqrt() }
            Round(x) [0] { x.round_ties_even() }
            Exp(x) [0] long { math::exp(x) }
            Tanh(x) [0] long { math::tanh(x) }
            MultiplyAdd(w, x, y) [0b110, 0b100, 0b010, 0] { w * x + y }
            MultiplyTwice(w, x, y) [0b110, 0b100, 0b010, 0] { w * x * y }
            AddMultiply(w, x, y) [0b110, 0b100, 0b010, 0] { (w + x) * y }
            SubtractMultiply(w, x, y) [0b110, 0b100, 0b010, 0] { (w - x) * y }
            SubtractDivide(w, x, y) [0b110, 0b100, 0] { (w - x) / y }
            SubtractSquare(w, x) [0b10, 0] { (w - x) * (w - x) }
            SubtractExp(w, x) [0b10, 0] long { math::exp(w - x) }
            ScaleTanh(x, a) [0b10] long { math::tanh(x * a) }
            Cubic(x, a) [0b10] { x * a * x * x + x }
            Gate(w, a, x, b) [0b1010] { w * a * (x + b) }
            Blend(w, a, x, b) [0b1010] { w * a + x * b }
            BlendAdd(w, a, x, b, c) [0b11010] { w * a + x * b + c }
        }
        feeds! { loops;
            FeedSum(x) [0] 1 Sums { [x; MOST_FOLDS] }
            FeedSquares(x) [0] 1 Sums { [x * x; MOST_FOLDS] }
            FeedProducts(w, x) [0] 1 Sums { [w * x; MOST_FOLDS] }
            FeedGram(w, x) [0] 3 Sums { [w * x, w * w, x * x] }
            FeedDistance(w, x) [0] 1 Sums { [(w - x) * (w - x); MOST_FOLDS] }
            FeedNorm(x) [0] 1 Squares { [x * x, x, x] }
            FeedDeviations(x, mean) [0b10] 2 Squares { [x - mean, (x - mean) * (x - mean), x - mean] }
            FeedMax(x) [0] 1 Keys { [x.key(false); MOST_FOLDS] }
            FeedMin(x) [0] 1 Keys { [x.key(true); MOST_FOLDS] }
            FeedPeak(x) [0] 1 Magnitudes { [x.abs(); MOST_FOLDS] }
            FeedPeakDifference(w, x) [0] 1 Magnitudes { [(w - x).abs(); MOST_FOLDS] }
        }
        let close = [Dispatch::of::<Close<T, false>>(), Dispatch::of::<Close<T, true>>()];
        Kernels { size: size_of::<T>(), loops, close }
    }

    /// For `f32`, which has the actions that convert.
    pub(crate) const fn single() -> Kernels {
        let mut kernels = Kernels::of::<f32>();
        let loops = &mut kernels.loops;
        formulas! { [] f32, loops, _simd;
            LoadF16<Spaced<f16, 1>>(x) [0b1, 0] { x }
            LoadF16Reversed<Spaced<f16, -1>>(x) [0] { x }
            LoadF16EverySecond<Spaced<f16, 2>>(x) [0] { x }
            LoadBF16<Spaced<bf16, 1>>(x) [0b1, 0] { x }
            LoadBF16Reversed<Spaced<bf16, -1>>(x) [0] { x }
            LoadBF16EverySecond<Spaced<bf16, 2>>(x) [0] { x }
            StoreF16(x) [0] -> u16x16 of 2 { f16::pack(x) }
            StoreBF16(x) [0] -> u16x16 of 2 { bf16::pack(x) }
            StoreI8(x) [0] -> u8x16 of 1 { i8::narrow(_simd, x).bitcast() }
            RoundToI8(x) [0] -> u8x16 of 1 { nearest_i8(x) }
            MultiplyToI8(w, x) [0b10, 0] -> u8x16 of 1 { nearest_i8(w * x) }
        }
        kernels
    }
}
