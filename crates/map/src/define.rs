//! The notation of the operation tables.
//!
//! A rule is written once, as a closure, and checked and compiled for each listed type.

/// A name that is none of the operations'.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown operation {name:?}; use one of {}", known.join(", "))]
pub struct ParseOpError {
    /// The name as it was given.
    pub name: String,
    /// The names that would do.
    pub known: Vec<&'static str>,
}

/// Declares an enum of operations with their [`Row`](crate::row::Row)s, and a macro that hands
/// their names to another. `$dollar` is `$`, which the inner macro needs.
macro_rules! operations {
    (
        $dollar:tt $list:ident, $(#[$meta:meta])* $enum:ident;
        $($(#[doc = $doc:literal])* $variant:ident $name:ident = $row:expr;)*
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $enum {
            $($(#[doc = $doc])* $variant,)*
        }

        impl $enum {
            /// Every operation, in the order of its discriminant.
            pub const ALL: [$enum; [$($enum::$variant),*].len()] = [$($enum::$variant),*];

            /// The name, which is the array API standard's where that has one.
            pub const fn name(self) -> &'static str {
                match self { $($enum::$variant => stringify!($name),)* }
            }

            /// What the operation computes, in a sentence or two.
            pub fn description(self) -> &'static str {
                match self { $($enum::$variant => concat!($($doc),*).trim_start(),)* }
            }

            #[inline]
            pub(crate) fn row(self) -> &'static Row {
                static ROWS: [Row; $enum::ALL.len()] = [$($row.finish()),*];
                &ROWS[self as usize]
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $enum {
            type Err = crate::ParseOpError;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                Self::ALL.into_iter().find(|op| op.name() == name).ok_or_else(|| {
                    let known = Self::ALL.map($enum::name).to_vec();
                    crate::ParseOpError { name: name.to_owned(), known }
                })
            }
        }

        /// Calls a macro with the documentation, variant and name of each operation.
        #[macro_export]
        macro_rules! $list {
            ($dollar callback:ident) => {
                $dollar callback! { $($(#[doc = $doc])* $variant $name;)* }
            };
        }
    };
}

/// An array with `$step` for each type of a list or a named set, which `$type` then stands for.
macro_rules! each {
    (floats, $($rest:tt)*) => { each!([f32, f64], $($rest)*) };
    // The hottest operations convert these in registers; the others, through an f32 tile.
    (floats_and_halves, $($rest:tt)*) => { each!([f32, f64, f16, bf16], $($rest)*) };
    (unsigned, $($rest:tt)*) => { each!([u8, u16, u32, u64], $($rest)*) };
    (signed, $($rest:tt)*) => { each!([i8, i16, i32, i64], $($rest)*) };
    (integers, $($rest:tt)*) => { each!([u8, u16, u32, u64, i8, i16, i32, i64], $($rest)*) };
    (ordered, $($rest:tt)*) => {
        each!([
            bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64,
            Coded<F8E4M3>, Coded<F8E5M2>, Coded<f16>, Coded<bf16>
        ], $($rest)*)
    };
    // Narrow floats that are only compared need no conversion.
    (coded, $($rest:tt)*) => {
        each!([Coded<F8E4M3>, Coded<F8E5M2>, Coded<f16>, Coded<bf16>], $($rest)*)
    };
    (complex, $($rest:tt)*) => { each!([Complex<f32>, Complex<f64>], $($rest)*) };
    (unordered_complex, $($rest:tt)*) => {
        each!([crate::unordered::Unordered<f32>, crate::unordered::Unordered<f64>], $($rest)*)
    };
    (interleaved, $($rest:tt)*) => { each!([Interleaved<f32>, Interleaved<f64>], $($rest)*) };
    ([$($element:ty),*], $type:ident => $step:expr) => {
        &[$({
            type $type = $element;
            $step
        }),*]
    };
}

/// A step from a rule on the [`Lanes`](crate::lanes::Lanes) of any types.
macro_rules! kernel {
    (|$a:tt: $A:ty| -> $Out:ty $body:block) => {
        kernel!(|$a: $A, _: ()| -> $Out $body)
    };
    (|$a:tt: $A:ty, $b:tt: $B:ty| -> $Out:ty $body:block) => {
        kernel!(|$a: $A, $b: $B, _: ()| -> $Out $body)
    };
    (|$a:tt: $A:ty, $b:tt: $B:ty, $c:tt: $C:ty| -> $Out:ty $body:block) => {{
        use crate::lanes::Lanes;
        struct Rule;

        impl axiswise_span::Map for Rule {
            const LANES: usize = <$Out as Lanes>::COUNT;
            const BARE: axiswise_span::Bare = BARE;
            type A<S: Simd> = <$A as Lanes>::Packed<S>;
            type B<S: Simd> = <$B as Lanes>::Packed<S>;
            type C<S: Simd> = <$C as Lanes>::Packed<S>;
            type Out<S: Simd> = <$Out as Lanes>::Packed<S>;

            #[inline(always)]
            fn apply<S: Simd>(simd: S, a: Self::A<S>, b: Self::B<S>, c: Self::C<S>) -> Self::Out<S> {
                <$Out>::encode(simd, #[inline(always)] |part| {
                    let $a = <$A>::decode(simd, a, part);
                    let $b = <$B>::decode(simd, b, part);
                    let $c = <$C>::decode(simd, c, part);
                    $body
                })
            }
        }

        crate::Step::new(
            axiswise_span::vectorized::<Rule>(),
            [<$A as Lanes>::DTYPE, <$B as Lanes>::DTYPE, <$C as Lanes>::DTYPE],
            <$Out as Lanes>::DTYPE,
            <$Out as Lanes>::COUNT,
        )
    }};
}

/// Gives these steps [bare](axiswise_span::Bare) loops, by hiding the constant of that name.
macro_rules! light {
    ($steps:expr) => {
        light!(Adjacent, $steps)
    };
    ($rows:ident, $steps:expr) => {{
        const BARE: axiswise_span::Bare = axiswise_span::Bare::$rows;
        $steps
    }};
}

/// Steps whose operands and result all have one type.
macro_rules! vector {
    ($types:tt, |$($input:tt),*| $body:expr) => {
        each!($types, T => kernel!(|$($input: T),*| -> T { $body }))
    };
}

/// Steps of a few instructions for every integer, which are [`light!`] for the commonest.
macro_rules! integers {
    ($($rule:tt)*) => {
        &{
            let [a, b, c] = *light!(vector!([u8, i32, i64], $($rule)*));
            let [d, e, f, g, h] = *vector!([u16, u32, u64, i8, i16], $($rule)*);
            [a, b, c, d, e, f, g, h]
        }
    };
}

/// Steps from operands of one type to `bool`.
macro_rules! predicate {
    ($types:tt, |$($input:tt),*| $body:expr) => {
        each!($types, T => kernel!(|$($input: T),*| -> Truth<T> { $body }))
    };
}

/// A step that takes one element at a time, and is compiled once. Its inputs are not `bool`.
macro_rules! scalar_kernel {
    (|$a:tt: $A:ty, $b:tt: $B:ty| -> $Out:ty $body:block) => {{
        use axiswise_dtype::Element;
        let kernel = axiswise_simd::Dispatch::scalar(|span| {
            let function = |$a: $A, $b: $B, ()| -> $Out { $body };
            // SAFETY: the span is for these dtypes, and any bytes are a valid number.
            unsafe { axiswise_span::for_each(span, function) }
        });
        let inputs = [<$A as Element>::DTYPE, <$B as Element>::DTYPE, DType::Bool];
        crate::Step::new(kernel, inputs, <$Out as Element>::DTYPE, 1).costing(crate::row::SCALAR)
    }};
}

/// The row of a function that computes in `f64`, which nearly always rounds to the nearest `f32`.
macro_rules! widened {
    ($($rule:tt)*) => {
        row(vector!([crate::lanes::Widened<f32>, f64], $($rule)*))
            .costing(3 * FUNCTION)
            .float_function()
    };
}

/// The steps of a constant row with their inputs exchanged. No loop is compiled again.
macro_rules! mirrored {
    ($types:tt, $row:expr) => {
        each!($types, T => {
            struct Original;
            impl crate::mirror::Original for Original {
                const STEP: Step = $row.steps[<T as crate::lanes::Lanes>::DTYPE as usize].unwrap();
            }
            crate::mirror::mirror::<Original>()
        })
    };
}
